// The forms that start a fit, or a comparison of several.

import { link } from "../../lib/address.js";
import { post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { field, form, openDialog, remembered, select } from "../../parts/controls.js";
import { card } from "../../parts/layout.js";
import { refusal } from "../../parts/states.js";

export const KINDS = {
  nptot: "npTOT",
  tot: "TOT",
  "tot-multimodal": "TOT-Multimodal",
  "lda-unimodal": "LDA-Unimodal",
  "lda-multimodal": "LDA-Multimodal",
};
const DETAILS = [
  ["coarse", "Coarse: fewer, broader topics"],
  ["normal", "Normal"],
  ["fine", "Fine: more, narrower topics"],
];
const MEANINGS = [
  ["", "Where it helps"],
  ["true", "Always"],
  ["false", "Never: words alone, and faster"],
];
const DUPLICATES = [
  ["keep", "Count every copy"],
  ["drop", "Count once"],
];

export function fitCard(corpus) {
  const topicCount = h("input", {
    name: "n_topics",
    type: "number",
    min: 1,
    value: 30,
    required: true,
    disabled: true,
  });
  const kind = select(
    { name: "kind", onchange: () => (topicCount.disabled = kind.value === "nptot") },
    Object.entries(KINDS),
  );
  const { columns = [], text_columns: textColumns = [] } = corpus.detected;
  const metadata = columns.filter(
    (name) => ![...textColumns, corpus.detected.time_column, corpus.detected.id_column].includes(name),
  );
  const fields = [
    h(
      "div.fields",
      null,
      field("Model name", h("input", { name: "name", value: corpus.name, dir: "auto" })),
      field("Detail", select({ name: "detail" }, DETAILS, "normal")),
      field(
        "Use the texts' meaning",
        select({ name: "meaning" }, MEANINGS),
        "A sentence encoder reads each text first.",
      ),
    ),
    h(
      "details",
      null,
      h("summary", null, "More settings"),
      field(
        "Words to leave out",
        h("input", { name: "stop_words", dir: "auto" }),
        "Separated by commas. Common function words are left out already.",
      ),
      h(
        "div.fields",
        null,
        field("Kind", kind),
        field("Number of topics", topicCount, "npTOT finds it itself."),
        field("Repeated texts", select({ name: "duplicates" }, DUPLICATES)),
        field(
          "Documents that belong together",
          select({ name: "cluster_by" }, [["", "As read"], ...metadata]),
        ),
        field("Who published it", select({ name: "source_column" }, [["", "Find it for me"], ...metadata])),
        field("Seed", h("input", { name: "seed", type: "number", min: 0, value: 0 })),
        field("Sweeps", h("input", { name: "sweeps", type: "number", min: 1, placeholder: "Until settled" })),
      ),
    ),
  ];
  const onclick = () =>
    element.reportValidity() && compareModels(corpus, sharedSettings(new FormData(element)));
  const fit = async (values) => {
    const size = values.get("n_topics");
    const model = await post(["models"], {
      corpus_id: corpus.id,
      name: values.get("name").trim() || undefined,
      ...settingsOf(values.get("kind"), size ? Number(size) : undefined, sharedSettings(values)),
    });
    location.hash = link(["models", model.id]);
  };
  const buttons = [
    h("button.primary", null, "Fit a model"),
    h("button", { type: "button", onclick }, "Compare models…"),
  ];
  const element = remembered(`fit ${corpus.id}`, form(fields, buttons, fit));
  return card("Find its topics", { note: "The number of topics is found from the texts." }, element);
}

/** What the form says, but for the kind of model and its number of topics. */
function sharedSettings(values) {
  const read = (names, parse) =>
    names.filter((name) => values.get(name)).map((name) => [name, parse(values.get(name))]);
  return Object.fromEntries([
    ...read(["detail", "duplicates", "cluster_by", "source_column"], String),
    ...read(["seed", "sweeps"], Number),
    ...read(["meaning"], JSON.parse),
    ["vocabulary", { stop_words: listed(values.get("stop_words")) }],
  ]);
}

/** Only npTOT has a level of detail; the baselines have a number of topics in its place. */
function settingsOf(kind, size, { detail, ...shared }) {
  return { ...shared, kind, ...(kind === "nptot" ? { detail } : { n_topics: size }) };
}

/** Every fit of the comparison takes the `shared` settings. */
export function compareModels(corpus, shared) {
  const tick = ([kind, name]) =>
    h("label.check", null, h("input", { type: "checkbox", name: "kind", value: kind, checked: true }), name);
  const counts = h("input", {
    name: "n_topics",
    value: "30",
    required: true,
    pattern: "\\s*\\d+(\\s*,\\s*\\d+)*\\s*",
  });
  const content = [
    h(
      "p",
      null,
      "Each is fitted with the settings on this page, on the same documents and words, and scored on the same held-out documents.",
    ),
    h("fieldset", null, h("legend", null, "Models"), h("div.checks", null, Object.entries(KINDS).map(tick))),
    field(
      "Numbers of topics",
      counts,
      "Such as 20, 50. Each baseline is fitted at each; npTOT finds its own.",
    ),
  ];
  return openDialog("Compare models", "Fit them", content, async (values) => {
    const sizes = listed(values.get("n_topics")).map(Number);
    const settings = values.getAll("kind").flatMap((kind) => {
      return (kind === "nptot" ? [undefined] : sizes).map((size) => settingsOf(kind, size, shared));
    });
    if (!settings.length) throw refusal("No model is chosen", "Tick at least one.");
    const comparison = await post(["comparisons"], { corpus_id: corpus.id, settings });
    location.hash = link(["comparisons", comparison.id]);
  });
}

function listed(text) {
  return text
    .split(/[,،，、;]/)
    .map((item) => item.trim())
    .filter(Boolean);
}
