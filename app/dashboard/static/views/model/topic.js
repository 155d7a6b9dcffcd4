// One topic: its curve, its words, the topics that peak with it and the documents behind it.

import { distinctColor, MOST_SERIES } from "../../charts/colors.js";
import { curvesChart, gapsOf } from "../../charts/curves-chart.js";
import { sparklines } from "../../charts/sparkline.js";
import { h, isolated, joined } from "../../lib/dom.js";
import { number, percent } from "../../lib/format.js";
import { show } from "../../lib/router.js";
import { field, openDialog } from "../../parts/controls.js";
import { card, meter, swatch } from "../../parts/layout.js";
import { empty } from "../../parts/states.js";
import { ChartTools, zoomHint } from "./chart-tools.js";
import { documentsCard, windowOf, WINDOW_NAMES } from "./documents.js";
import { topicLink } from "./topic-link.js";

const WORDS = 15;
const COMPANIONS = 5;

export function topicView(page, subject, topicId) {
  const topic = subject.byId.get(Number(topicId));
  if (!topic) {
    page.title("No such topic", subject.name);
    const all = h("a", { href: subject.link() }, "See all topics");
    return empty("This model has no such topic", "The link may be from an earlier fit.", all);
  }
  page.title(topic.label, subject.name);
  const side = [wordsCard(page, subject, topic), subject.dated && companionsCard(page, subject, topic)];
  const documents = subject.live && documentsCard(page, subject, topic);
  return [
    topicHeading(subject, topic),
    subject.dated && curveCard(page, subject, topic, documents),
    documents ? h("div.with-side", null, documents, h("div.stack", null, side)) : h("div.halves", null, side),
  ];
}

function topicHeading(subject, topic) {
  const peaks = topic.peaks.slice(0, 3);
  const facts = [
    `${percent(topic.share)} of all words`,
    peaks.length > 0 &&
      `highest: ${peaks.map((peak) => `${subject.axis.moment(peak.time)} (${percent(peak.share)})`).join(", ")}`,
    topic.coherence !== null && `coherence ${number(topic.coherence, 2)}`,
  ];
  return h(
    "header.heading.topic",
    null,
    h(
      "div",
      null,
      h("h2", null, swatch(topic.color), isolated(topic.label)),
      h("p.facts", null, joined(facts, " · ")),
    ),
    h(
      "div.tools",
      null,
      subject.live && h("button", { type: "button", onclick: () => rename(subject, topic) }, "Rename"),
      subject.dated &&
        h("a.button", { href: subject.link(["compare"], { topics: topic.topic_id }) }, "Compare with…"),
    ),
  );
}

async function rename(subject, topic) {
  const input = h("input", {
    value: topic.label,
    dir: "auto",
    maxlength: 200,
    onfocus: () => input.select(),
  });
  const content = field(
    "Label",
    input,
    "It shows in every answer and export. Leave it empty for the automatic label.",
  );
  const submit = () => subject.source.rename(topic.topic_id, input.value.trim() || null);
  if (await openDialog("Rename this topic", "Save", content, submit)) show({ moveFocus: true });
}

function curveCard(page, subject, topic, documents) {
  const tools = new ChartTools(page, subject, topic.label);
  const onPick = ({ group }, period) => {
    if (!documents) return;
    page.set({ at: period.time, until: period.time_end, group });
    if (documents.getBoundingClientRect().top > innerHeight - 160)
      documents.firstChild.scrollIntoView({ block: "center" });
  };
  const draw = async ({ from, to, interval, where, group_by }) => {
    const query = { topic_id: [topic.topic_id], from, to, interval, where, group_by };
    const curves = await subject.curves(query);
    const present = curves.series.filter((each) => !group_by || each.rows.some((row) => row.n_documents > 0));
    if (!present.length) return empty("No documents match", "Choose another window or filter.");
    const series = group_by
      ? largestGroups(present)
      : [{ ...curves.series[0], name: topic.label, color: topic.color }];
    const invitation = documents && "Click to read the documents";
    const chart = curvesChart({
      ...curves,
      series,
      axis: subject.axis,
      invitation,
      onPick,
      onZoom: tools.zoom,
    });
    chart.mark(page.query.at);
    const key = group_by ? groupLegend(series, present.length) : curveLegend(series[0]);
    return [tools.adopt(chart, query), h("div.legend", null, key)];
  };
  page.watch(["at"], ({ at }) => tools.chart?.mark(at ?? null));
  const note = [documents && "Click a point to read the documents behind it.", zoomHint()];
  return card(
    "Share of words over time",
    { note, tools: [tools.resetButton(), tools.downloadButtons()] },
    tools.fields({ splitting: true }),
    page.part(["from", "to", "interval", "where", "group_by"], draw, "tall"),
  );
}

/** About how many documents' worth of the topic a group holds. */
function contribution(series) {
  return series.rows.reduce((sum, row) => sum + row.share * row.n_documents, 0);
}

function largestGroups(series) {
  return series
    .toSorted((a, b) => contribution(b) - contribution(a))
    .slice(0, MOST_SERIES)
    .map((each, index) => ({ ...each, name: each.group || "(blank)", color: distinctColor(index) }));
}

function groupLegend(series, total) {
  const rest =
    total > series.length
      ? ` The ${series.length} of ${total} that hold most of this topic are drawn; the CSV has all.`
      : "";
  return [
    series.map((each) => h("span", null, swatch(each.color), isolated(each.name))),
    h("span.note", null, `Shares are within each group.${rest}`),
  ];
}

function curveLegend(series) {
  const entries = {
    line: "Estimated share",
    band: "90% interval",
    dot: "Observed; larger means more documents",
  };
  if (gapsOf(series).length) entries.gap = "No documents";
  const entry = ([shape, text]) =>
    h("span", null, h(`span.key.${shape}`, { style: { "--color": series.color } }), text);
  return Object.entries(entries).map(entry);
}

function wordsCard(page, subject, topic) {
  const draw = async (query) => {
    const { from, to, name } = subject.live ? windowOf(query, subject.axis) : {};
    const answer = await subject.ask(["topics", topic.topic_id], { words: WORDS, from, to });
    const words = answer.words.slice(0, WORDS);
    if (!words.length) return empty("No words in this period", "Pick a point nearer to a peak.");
    const row = ({ word, weight }) =>
      h(
        "li",
        null,
        isolated(word),
        meter(weight / words[0].weight, topic.color),
        h("span.note", null, percent(weight)),
      );
    const distinctive = answer.distinctive_words.slice(0, 10).map((word) => h("li", null, isolated(word)));
    return [
      name && h("p.note", null, name),
      h("ol.bars", null, words.map(row)),
      distinctive.length > 0 && [h("h3", null, "Most distinctive"), h("ul.chips", null, distinctive)],
    ];
  };
  return card("Words", {}, page.part(WINDOW_NAMES, draw));
}

function companionsCard(page, subject, topic) {
  const sparkline = sparklines(subject);
  const draw = async () => {
    const { related } = await subject.ask(["topics", topic.topic_id]);
    const companions = related.slice(0, COMPANIONS).map((each) => subject.byId.get(each.topic_id));
    if (!companions.length) return h("p.note", null, "No other topic rises and falls with this one.");
    const row = (other) => h("li", null, h("div", null, topicLink(subject, other)), sparkline(other));
    const topics = [topic, ...companions].map((each) => each.topic_id).join();
    return [
      h("ul.rows", null, companions.map(row)),
      h("a", { href: subject.link(["compare"], { topics }) }, "Compare them"),
    ];
  };
  return card("Topics that share its peaks", {}, page.part([], draw));
}
