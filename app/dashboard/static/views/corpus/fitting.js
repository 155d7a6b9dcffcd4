// The forms that start a fit, or a comparison of several.

import { link } from "../../lib/address.js";
import { post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { field, form, openDialog, remembered, select } from "../../parts/controls.js";
import { card } from "../../parts/layout.js";
import { refusal } from "../../parts/states.js";
import { EXAMPLE, seedsOf, seedsText } from "./seeds.js";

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
  ["auto", "Where it helps"],
  ["true", "Always"],
  ["false", "Never: words alone, and faster"],
];
const DUPLICATES = [
  ["keep", "Count every copy"],
  ["drop", "Count once"],
];

/** Opens the fit form of a model's corpus, filled in as that model was made. */
export function fitAgainLink(tag, model, text) {
  return model.corpus_id && h(tag, { href: link(["corpora", model.corpus_id], { like: model.id }) }, text);
}

/** The form starts from the `earlier` model, if there is one, whose settings that have no field are kept too. */
export function fitCard(corpus, earlier) {
  const before = earlier?.settings ?? {};
  const compare = h("button", { name: "compare", value: "yes" }, "Compare models…");
  const submit = async (values) => {
    const shared = sharedSettings(values, before);
    if (values.has("compare")) return void compareModels(corpus, shared);
    const model = await post(["models"], {
      corpus_id: corpus.id,
      name: values.get("name").trim() || undefined,
      ...settingsOf(values.get("kind"), Number(values.get("n_topics")), shared),
    });
    location.hash = link(["models", model.id]);
  };
  const fields = [...mainFields((earlier ?? corpus).name, before), furtherFields(corpus, before)];
  const buttons = [h("button.primary", null, "Fit a model"), compare];
  const note = earlier
    ? "These are the model's settings. Under the same name, the topics that come back keep their ids and labels."
    : "The number of topics is found from the texts.";
  return card(
    earlier ? "Fit it again" : "Find its topics",
    { note },
    remembered(`fit ${(earlier ?? corpus).id}`, form(fields, buttons, submit)),
  );
}

function mainFields(name, { detail = "normal", meaning = "auto", chains = 1, seeds }) {
  return [
    h(
      "div.fields.pairs",
      null,
      field("Model name", h("input", { name: "name", value: name, dir: "auto" })),
      field("Detail", select({ name: "detail" }, DETAILS, detail)),
      field(
        "Use the texts' meaning",
        select({ name: "meaning" }, MEANINGS, String(meaning)),
        "A sentence encoder reads each text first.",
      ),
      field(
        "Chains",
        h("input", { name: "chains", type: "number", min: 1, value: chains }),
        "Each is a whole fit. With 4, you see which topics are stable.",
      ),
    ),
    field(
      "Seed words",
      h("textarea", { name: "seeds", rows: 4, dir: "auto", placeholder: EXAMPLE }, seedsText(seeds)),
      "Optional: a line for each topic that you want, with its label and a few words. A * stands for any ending. " +
        "The other topics are found as usual.",
    ),
  ];
}

function furtherFields({ detected }, before) {
  const kind = select({ name: "kind", onchange: () => followKind() }, Object.entries(KINDS), before.kind);
  const topicCount = h("input", {
    name: "n_topics",
    type: "number",
    min: 1,
    value: before.n_topics ?? 30,
    required: true,
  });
  const followKind = () => (topicCount.disabled = kind.value === "nptot");
  followKind();
  const used = [...(detected.text_columns ?? []), detected.time_column, detected.id_column];
  const metadata = (detected.columns ?? []).filter((name) => !used.includes(name));
  const column = (name, unset) =>
    select({ name }, [["", unset], ...new Set([...metadata, before[name]].filter(Boolean))], before[name]);
  const whole = (name, attributes) =>
    h("input", { name, type: "number", value: before[name], ...attributes });
  return h(
    "details",
    null,
    h("summary", null, "More settings"),
    field(
      "Words to leave out",
      h("input", { name: "stop_words", dir: "auto", value: before.vocabulary?.stop_words?.join(", ") }),
      "Separated by commas. Common function words are left out already.",
    ),
    h(
      "div.fields",
      null,
      field("Kind", kind),
      field("Number of topics", topicCount, "npTOT finds it itself."),
      field("Repeated texts", select({ name: "duplicates" }, DUPLICATES, before.duplicates)),
      field("Documents that belong together", column("cluster_by", "As read")),
      field("Who published it", column("source_column", "Find it for me")),
      field("Random seed", whole("seed", { min: 0, placeholder: 0 })),
      field("Sweeps", whole("sweeps", { min: 1, placeholder: "Until settled" })),
    ),
  );
}

/** What the form says, over what was set `before`. An empty field is undefined, which is not sent. */
function sharedSettings(values, before) {
  const read = (names, parse) =>
    names.map((name) => [name, values.get(name) ? parse(values.get(name)) : undefined]);
  return Object.fromEntries([
    ...Object.entries(before),
    ...read(["meaning"], (value) => (value === "auto" ? value : value === "true")),
    ...read(["detail", "duplicates", "cluster_by", "source_column"], String),
    ...read(["chains", "seed", "sweeps"], Number),
    ["seeds", seedsOf(values.get("seeds"))],
    ["vocabulary", { ...before.vocabulary, stop_words: listed(values.get("stop_words")) }],
  ]);
}

/**
 * Only npTOT has a level of detail; the baselines have a number of topics in its place.
 * An earlier model's `threads` are those that its worker happened to have.
 */
function settingsOf(kind, size, { detail, initial_topics, n_topics, threads, ...shared }) {
  return { ...shared, kind, ...(kind === "nptot" ? { detail, initial_topics } : { n_topics: size }) };
}

/** Every fit of the comparison takes the `shared` settings, but for further chains, which change no score. */
export function compareModels(corpus, { chains, ...shared }) {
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
      "Each is fitted with the settings on this page and one chain, on the same documents and words, and scored on the same held-out documents.",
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
