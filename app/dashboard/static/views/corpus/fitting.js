// The forms that start a fit, or a comparison of several.

import { link } from "../../lib/address.js";
import { post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { field, form, openDialog, select } from "../../parts/controls.js";
import { card } from "../../parts/layout.js";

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
        field("Seed", h("input", { name: "seed", type: "number", min: 0, value: 0 })),
        field("Sweeps", h("input", { name: "sweeps", type: "number", min: 1, placeholder: "Until settled" })),
      ),
    ),
  ];
  const compare = h("button", { type: "button", onclick: () => compareModels(corpus) }, "Compare models…");
  const fit = async (values) => {
    const given = (name) => values.get(name)?.trim() || undefined;
    const numeric = (name) => given(name) && Number(given(name));
    const model = await post(["models"], {
      corpus_id: corpus.id,
      ...Object.fromEntries(
        ["name", "detail", "kind", "duplicates", "cluster_by"].map((name) => [name, given(name)]),
      ),
      ...Object.fromEntries(["n_topics", "seed", "sweeps"].map((name) => [name, numeric(name)])),
      vocabulary: { stop_words: listed(values.get("stop_words")) },
    });
    location.hash = link(["models", model.id]);
  };
  const note = "The number of topics is found from the texts.";
  return card(
    "Find its topics",
    { note },
    form(fields, [h("button.primary", null, "Fit a model"), compare], fit),
  );
}

export function compareModels(corpus) {
  const tick = ([kind, name]) =>
    h("label.check", null, h("input", { type: "checkbox", name: "kind", value: kind, checked: true }), name);
  const counts = h("input", {
    name: "counts",
    value: "30",
    required: true,
    pattern: "\\s*\\d+(\\s*,\\s*\\d+)*\\s*",
  });
  const content = [
    h(
      "p",
      null,
      "Each is fitted on the same documents and words, and scored on the same held-out documents.",
    ),
    h("fieldset", null, h("legend", null, "Models"), h("div.checks", null, Object.entries(KINDS).map(tick))),
    field(
      "Numbers of topics",
      counts,
      "Such as 20, 50. Each baseline is fitted at each; npTOT finds its own.",
    ),
  ];
  return openDialog("Compare models", "Fit them", content, async (values) => {
    const sizes = listed(values.get("counts")).map(Number);
    const settings = values.getAll("kind").flatMap((kind) => {
      return kind === "nptot" ? { kind } : sizes.map((size) => ({ kind, n_topics: size }));
    });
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
