// Several topics on one chart.

import { distinctColor, MOST_SERIES } from "../../charts/colors.js";
import { curvesChart } from "../../charts/curves-chart.js";
import { hasData } from "../../data/curves.js";
import { h, isolated } from "../../lib/dom.js";
import { percent } from "../../lib/format.js";
import { bound } from "../../parts/controls.js";
import { card, swatch } from "../../parts/layout.js";
import { empty, toast } from "../../parts/states.js";
import { ChartTools, only, zoomHint } from "./chart-tools.js";
import { searchTopics } from "./topic-grid.js";
import { backgroundBadge } from "./topic-link.js";

const NONE = "none";
const NAMES = ["from", "to", "interval", "where", "adjust_for"];

export function compareView(page, subject) {
  page.title("Compare topics", subject.name);
  return h("div.with-side", null, chartCard(page, subject), chooserCard(page, subject));
}

/** The topics in the address; the three largest subjects until the reader chooses. */
function chosenTopics(subject, { topics }) {
  if (!topics) return subject.topics.toSorted((a, b) => a.background - b.background).slice(0, 3);
  const ids = [...new Set(topics.split(",").map(Number))];
  return subject.topicsOf(ids).slice(0, MOST_SERIES);
}

function chartCard(page, subject) {
  const tools = new ChartTools(page, subject, `${subject.name}: topics compared`);
  const draw = async (address) => {
    const topics = chosenTopics(subject, page.query);
    if (!topics.length) return empty("No topics chosen", "Tick the ones to compare.");
    const window = only(address, NAMES);
    const query = { topic_id: topics.map((topic) => topic.topic_id), ...window };
    const curves = await subject.curves(query);
    if (!curves.series[0]?.rows.some(hasData))
      return empty("No documents match", "Choose another window or filter.");
    const series = topics.map((topic, index) => {
      const own = curves.series.find((each) => each.topic_id === topic.topic_id);
      return { ...own, name: topic.label, color: distinctColor(index) };
    });
    const onPick = ({ topic_id }, period) => {
      location.hash = subject.topicLink(topic_id, { ...window, at: period.time, until: period.time_end });
    };
    const chart = curvesChart({
      ...curves,
      series,
      axis: subject.axis,
      invitation: "Click to open",
      onPick,
      onZoom: tools.zoom,
    });
    const entry = (each) =>
      h("a", { href: subject.topicLink(each.topic_id, window) }, swatch(each.color), isolated(each.name));
    return [tools.adopt(chart, query), h("div.legend", null, series.map(entry))];
  };
  return card(
    "Share of words over time",
    { note: ["Bands are 90% intervals.", zoomHint()], tools: [tools.resetButton(), tools.downloadButtons()] },
    tools.fields(NAMES),
    page.part(["topics", ...NAMES], draw, "tall"),
  );
}

function chooserCard(page, subject) {
  const choose = (topics) => page.set({ topics: topics.map((topic) => topic.topic_id).join() || NONE });
  const toggle = (topic, box) => {
    const others = chosenTopics(subject, page.query).filter((each) => each !== topic);
    if (!box.checked) return choose(others);
    if (others.length < MOST_SERIES) return choose([...others, topic]);
    box.checked = false;
    return toast(`One chart holds ${MOST_SERIES} topics. Untick one first.`);
  };
  const rows = new Map(
    subject.topics.map((topic) => {
      const box = h("input", { type: "checkbox", onchange: () => toggle(topic, box) });
      return [
        topic,
        h(
          "label.check",
          null,
          box,
          isolated(topic.label),
          backgroundBadge(topic),
          h("span.note", null, percent(topic.share)),
        ),
      ];
    }),
  );
  page.watch(["topics"], (query) => {
    const chosen = chosenTopics(subject, query);
    for (const [topic, row] of rows) {
      row.control.checked = chosen.includes(topic);
      row.control.style.accentColor = row.control.checked ? distinctColor(chosen.indexOf(topic)) : "";
    }
  });
  const draw = async ({ q }) => {
    const topics = q
      ? await searchTopics(page, subject, q)
      : new Set([...chosenTopics(subject, page.query), ...subject.topics]);
    if (q !== page.query.q) return null;
    const list = [...topics].map((topic) => rows.get(topic));
    return list.length ? h("div.chooser", null, list) : empty("No topic has that word", "Try another.");
  };
  const search = h("input.wide", {
    type: "search",
    placeholder: "Search by word",
    "aria-label": "Search topics",
    dir: "auto",
    maxlength: 200,
  });
  const clear = h("button.quiet", { type: "button", onclick: () => choose([]) }, "Clear");
  return card("Topics", { tools: clear }, bound(page, "q", search), page.part(["q"], draw));
}
