// Several fits of one corpus, with their scores side by side.

import { distinctColor } from "../charts/colors.js";
import { baseLayout, plot } from "../charts/plot.js";
import { link } from "../lib/address.js";
import { get, post } from "../lib/api.js";
import { fill, h, isolated } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { show } from "../lib/router.js";
import { deleteButton } from "../parts/deleting.js";
import { card, pageHeading, statusBadge, table } from "../parts/layout.js";
import { follow, isUnfinished, progressPanel } from "../parts/progress.js";
import { KINDS } from "./corpus/fitting.js";

export async function comparisonView(page, reference) {
  let comparison = await get(["comparisons", reference], {}, page.signal);
  const segments = ["comparisons", comparison.id];
  const name = comparison.name ?? "Comparison of models";
  page.title(name);
  const scores = h("div", null, scoreTable(comparison));
  let above;
  if (isUnfinished(comparison)) {
    const unfinished = () => comparison.items.filter(isUnfinished);
    const cancel = () => Promise.all(unfinished().map((item) => post(["jobs", item.job_id, "cancel"])));
    const panel = progressPanel("Fitting the models", cancel);
    const statuses = ({ items }) => items.map((item) => item.status).join();
    const onState = (state) => {
      if (statuses(state) !== statuses(comparison)) fill(scores, scoreTable(state));
      comparison = state;
      const done = state.items.length - unfinished().length;
      panel.update(done / state.items.length, `${done} of ${state.items.length} finished`);
    };
    const ended = () => page.signal.aborted || show();
    follow(segments, page.signal, onState).then(ended, ended);
    above = panel.element;
  }
  const scored = comparison.items.filter((item) => item.perplexity !== null);
  const own = comparison.corpus_id && (await get(["corpora", comparison.corpus_id], {}, page.signal));
  const corpus = own
    ? ["of ", h("a", { href: link(["corpora", own.id]) }, isolated(own.name ?? own.id))]
    : "its corpus was deleted";
  const note = "On the same held-out documents. The best of each column is in bold.";
  return [
    pageHeading(
      isolated(name),
      [count(comparison.items.length, "model"), corpus],
      deleteButton(segments, name, "Its models will be deleted too."),
    ),
    above,
    card("Scores", { note }, scores),
    !above && scored.length > 1 && card("Perplexity", { note: "Lower is better." }, perplexityChart(scored)),
  ];
}

function scoreTable({ items }) {
  const score = (name, key, digits, pick) => {
    const best = pick(...items.map((item) => item[key]).filter((value) => value !== null));
    return {
      name,
      numeric: true,
      cell: (item) => h(item[key] === best ? "strong" : "span", null, number(item[key], digits)),
    };
  };
  const status = (item) => [statusBadge(item.status), item.error && h("p.note.prose", null, item.error)];
  const columns = [
    { name: "Model", cell: (item) => h("a.name", { href: link(["models", item.model_id]) }, nameOf(item)) },
    { name: "Status", cell: status },
    { name: "Topics", numeric: true, cell: (item) => number(item.n_topics) },
    score("Perplexity", "perplexity", 1, Math.min),
    score("Without the date", "perplexity_without_time", 1, Math.min),
    score("Joint log likelihood", "joint_log_likelihood", 3, Math.max),
    score("Coherence", "coherence", 3, Math.max),
  ];
  return table("Scores", columns, items);
}

function nameOf({ kind, settings }) {
  const variants = [settings.detail, settings.time_coupling].filter(
    (value) => value && !["normal", "table"].includes(value),
  );
  return [KINDS[kind], ...variants].join(", ");
}

function perplexityChart(items) {
  const groups = [
    ...Map.groupBy(
      items.toSorted((a, b) => a.n_topics - b.n_topics),
      nameOf,
    ),
  ];
  return plot("Perplexity against the number of topics; the table above has the same figures", (theme) => ({
    data: groups.map(([name, fits], index) => ({
      name,
      x: fits.map((fit) => fit.n_topics),
      y: fits.map((fit) => fit.perplexity),
      mode: "lines+markers",
      marker: { size: 11, color: distinctColor(index), symbol: index },
    })),
    layout: baseLayout(theme, {
      height: 380,
      margin: { l: 64, r: 12, t: 10, b: 48 },
      showlegend: true,
      legend: { orientation: "h", y: 1.02, yanchor: "bottom", font: { color: theme.text } },
      xaxis: { title: { text: "Topics" }, rangemode: "tozero" },
      yaxis: { title: { text: "Held-out perplexity", standoff: 12 } },
    }),
  }));
}
