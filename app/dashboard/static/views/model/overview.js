// A model at a glance: its themes across time, its events, its trends and all its topics.

import { sparklines } from "../../charts/sparkline.js";
import { themesChart } from "../../charts/themes-chart.js";
import { h } from "../../lib/dom.js";
import { bound, segmented, select } from "../../parts/controls.js";
import { card } from "../../parts/layout.js";
import { notice, warnings } from "../../parts/states.js";
import { ChartTools } from "./chart-tools.js";
import { eventsCard, strongestEvents } from "./events.js";
import { topicGrid } from "./topic-grid.js";
import { trendsCard } from "./trends.js";

const USUAL_TOPICS = 20;

export function overview(page, subject) {
  page.title(subject.name);
  const sparkline = sparklines(subject);
  const grid = topicGrid(page, subject, sparkline);
  if (!subject.dated) {
    const advice =
      "These documents have no dates, so there are no curves. If the file has dates, name their column.";
    return [notice(advice), warnings(subject.model.warnings), grid];
  }
  return [
    warnings(subject.model.warnings),
    h("div.with-side", null, themesCard(page, subject), trendsCard(page, subject, sparkline)),
    eventsCard(page, subject),
    grid,
  ];
}

function themesCard(page, subject) {
  const tools = new ChartTools(page, subject, `${subject.name}: themes over time`);
  const draw = async ({ top = USUAL_TOPICS, shape, from, to }) => {
    const query = { top: Number(top), from, to };
    // The events card reports its own failure.
    const [curves, events] = await Promise.all([
      subject.curves(query),
      strongestEvents(subject).catch(() => []),
    ]);
    const rows = new Map(curves.series.map((series) => [series.topic_id, series]));
    const series = subject.byPeak
      .filter((topic) => rows.has(topic.topic_id))
      .map((topic) => ({ ...rows.get(topic.topic_id), name: topic.label, color: topic.color }));
    const onPick = ({ topic_id }, period) => {
      const point = period && subject.live ? { at: period.time, until: period.time_end } : {};
      location.hash = subject.topicLink(topic_id, { from, to, ...point });
    };
    const stacked = shape === "stacked";
    const chart = themesChart({
      ...curves,
      series,
      axis: subject.axis,
      events,
      stacked,
      onPick,
      onZoom: tools.zoom,
    });
    const scale = stacked
      ? "Height is the share of all words."
      : "Each row is scaled to its own peak, given on the right.";
    const marks = events.length ? " Numbers mark events." : "";
    return [
      tools.adopt(chart, query),
      h("p.note", null, `In the order of their peaks. ${scale}${marks} Drag to zoom.`),
    ];
  };
  const total = subject.topics.length;
  const sizes = [10, USUAL_TOPICS, 40, 80]
    .filter((size) => size < total)
    .map((size) => [size, `Largest ${size}`]);
  if (total <= 120) sizes.push([Math.max(total, USUAL_TOPICS), `All ${total}`]);
  const choices = sizes.map(([size, label]) => [size === USUAL_TOPICS ? "" : String(size), label]);
  const controls = [
    tools.resetButton(),
    segmented(page, "shape", "Shape of the chart", [
      ["", "Rows"],
      ["stacked", "Stacked"],
    ]),
    choices.length > 1 && bound(page, "top", select({ "aria-label": "Topics shown" }, choices)),
    tools.downloadButtons(),
  ];
  return card(
    "Themes over time",
    { tools: controls },
    page.part(["top", "shape", "from", "to"], draw, "tall"),
  );
}
