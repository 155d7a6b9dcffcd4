// How good a model is, whether its fit settled, and how it was made.

import { distinctColor } from "../../charts/colors.js";
import { baseLayout, plot } from "../../charts/plot.js";
import { link } from "../../lib/address.js";
import { get } from "../../lib/api.js";
import { h, isolated } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { card, figures, properties, statusBadge } from "../../parts/layout.js";
import { notice } from "../../parts/states.js";
import { compareModels, KINDS } from "../corpus/fitting.js";
import { seedsText } from "../corpus/seeds.js";
import { comparedKinds } from "../listing.js";
import { stabilityCard } from "./stability.js";

export function qualityView(page, subject) {
  page.title("Quality", subject.name);
  const comparable = subject.live && subject.model.corpus_id;
  return [
    page.part([], async () => scores(await subject.ask("evaluation"), subject.model), "stack"),
    h(
      "div.halves",
      null,
      methodCard(subject.model),
      h("div.stack", null, stabilityCard(subject), comparable && comparisonsCard(page, subject.model)),
    ),
  ];
}

function scores(evaluation, model) {
  const { trace, n_held_out: heldOut } = evaluation;
  const settled = model.converged
    ? "The likelihood had levelled off"
    : "The likelihood had not levelled off, so more sweeps may improve the model";
  return [
    !heldOut &&
      notice("No documents were held out, so there is no perplexity. Fit with a holdout above 0 to get one."),
    figures([
      [
        number(evaluation.perplexity, 1),
        "Perplexity",
        `On ${count(heldOut ?? 0, "held-out document")}; lower is better`,
      ],
      [number(evaluation.perplexity_without_time, 1), "Without the date", "The gap is what the date adds"],
      [number(evaluation.joint_log_likelihood, 3), "Joint log likelihood", "Of words and date, per word"],
      [number(evaluation.coherence, 3), "Coherence", "How often top words occur together"],
    ]),
    trace?.length > 1 &&
      card(
        "Convergence",
        { note: `${count(model.sweeps, "sweep")}. ${settled}.` },
        h(
          "div.halves",
          null,
          traceChart(trace, "log_likelihood", "Log likelihood per word", distinctColor(0)),
          traceChart(trace, "n_topics", "Number of topics", distinctColor(2)),
        ),
      ),
  ];
}

function traceChart(trace, name, title, color) {
  const [x, y] = [trace.map((step) => step.sweep), trace.map((step) => step[name])];
  const ends = [y[0], y.at(-1)].map((value) => number(value, Number.isInteger(value) ? 0 : 3));
  const chart = plot(`${title}, from ${ends[0]} to ${ends[1]}`, (theme) => ({
    data: [{ x, y, mode: "lines", line: { color, width: 2 }, hoverinfo: "x+y" }],
    layout: baseLayout(theme, {
      height: 250,
      hovermode: "x",
      margin: { l: 48, r: 8, t: 8, b: 44 },
      xaxis: { title: { text: "Sweep" }, showgrid: false },
      yaxis: { rangemode: name === "n_topics" ? "tozero" : "normal", ticklabelstandoff: 4 },
    }),
  }));
  return h("div", null, h("h3", null, title), chart);
}

function methodCard(model) {
  const { kind, seeds, ...settings } = model.settings;
  return card(
    "How it was made",
    { note: "What a methods section needs." },
    properties([
      ["Model", KINDS[kind]],
      ["Meaning", meaningOf(model)],
      ["Seed words", seedsText(seeds) && h("span.lines", { dir: "auto" }, seedsText(seeds))],
      ["Id", model.id],
      ["Software", `nptot ${model.software_version}`],
      ["Corpus version", model.corpus_version],
      ["Time components", model.n_time_components],
      ...flattened(settings).map(([name, value]) => [h("code", null, name), value]),
    ]),
  );
}

function meaningOf({ meaning }) {
  if (!meaning) return "Not used: words alone";
  const source = meaning.source === "vectors" ? "Your own vectors" : meaning.encoder;
  return `${source}, ${count(meaning.dimensions, "dimension")}, for ${count(meaning.n_documents, "document")}`;
}

function flattened(settings, prefix = "") {
  return Object.entries(settings).flatMap(([name, value]) => {
    if (value === null) return [];
    if (typeof value === "object" && !Array.isArray(value)) return flattened(value, `${name}.`);
    return [[prefix + name, [value].flat().join(", ")]];
  });
}

function comparisonsCard(page, model) {
  const draw = async () => {
    const { items } = await get(["comparisons"], {}, page.signal);
    const own = items.filter((comparison) => comparison.corpus_id === model.corpus_id);
    if (!own.length)
      return h(
        "p.note",
        null,
        "None yet. A comparison fits the baselines too, and sets their scores side by side.",
      );
    const row = (comparison) => {
      const name = comparison.name ?? comparedKinds(comparison);
      return h(
        "li",
        null,
        h("div", null, h("a", { href: link(["comparisons", comparison.id]) }, isolated(name))),
        statusBadge(comparison.status),
      );
    };
    return h("ul.rows", null, own.map(row));
  };
  const start = h(
    "button",
    { type: "button", onclick: () => compareModels({ id: model.corpus_id }, model.settings) },
    "Compare models…",
  );
  return card("Comparisons on this corpus", { tools: start }, page.part([], draw));
}
