// A model at a glance: its themes across time, its events, its trends and all its topics.

import { sparklines } from "../../charts/sparkline.js";
import { themesChart } from "../../charts/themes-chart.js";
import { highestPeriod, prominence } from "../../data/curves.js";
import { h } from "../../lib/dom.js";
import { bound, segmented, select } from "../../parts/controls.js";
import { card } from "../../parts/layout.js";
import { notice, warnings } from "../../parts/states.js";
import { ChartTools, zoomHint } from "./chart-tools.js";
import { eventsCard, sharpestEvents } from "./events.js";
import { topicGrid } from "./topic-grid.js";
import { trendsCard } from "./trends.js";

const USUAL_TOPICS = 20;
const MOST_TOPICS = 120;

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
  const draw = async ({ top, shape, from, to }) => {
    const stacked = shape === "stacked";
    // Peaks are those of the whole corpus, so a zoomed chart goes by size within its window.
    const byPeak = !top && !stacked && !from && !to && subject.topics.length > USUAL_TOPICS;
    const query = byPeak
      ? { topic_id: mostProminent(subject.topics) }
      : { top: Number(top ?? USUAL_TOPICS), from, to };
    // The events card reports its own failure.
    const [curves, events] = await Promise.all([
      subject.curves(query),
      sharpestEvents(subject).catch(() => []),
    ]);
    const rows = new Map(curves.series.map((series) => [series.topic_id, series]));
    const series = subject.byPeak
      .filter((topic) => rows.has(topic.topic_id))
      .map((topic) => ({ ...rows.get(topic.topic_id), name: topic.label, color: topic.color }));
    if (from || to) series.sort((a, b) => highestPeriod(a) - highestPeriod(b));
    const onPick = ({ topic_id }, period) => {
      const point = period && subject.live ? { at: period.time, until: period.time_end } : {};
      location.hash = subject.topicLink(topic_id, { from, to, ...point });
    };
    const chart = themesChart({
      ...curves,
      series,
      axis: subject.axis,
      events,
      stacked,
      onPick,
      onZoom: tools.zoom,
    });
    let chosen = series.length < subject.topics.length ? `The ${series.length} largest topics` : "All topics";
    if (byPeak) chosen = `The ${series.length} topics with the most marked peaks`;
    const scale = stacked ? "stacked by share of all words" : "each scaled to its own peak (on the right)";
    const marks = events.length ? " Numbers mark events." : "";
    return [tools.adopt(chart, query), h("p.note", null, `${chosen}, ${scale}.${marks}`, zoomHint())];
  };
  const total = subject.topics.length;
  const choices = [
    ["", "Highlights"],
    ...[10, 20, 40, 80].filter((size) => size < total).map((size) => [String(size), `Largest ${size}`]),
    ...(total <= MOST_TOPICS ? [[String(total), `All ${total}`]] : []),
  ];
  const controls = [
    tools.resetButton(),
    segmented(page, "shape", "Shape of the chart", [
      ["", "Rows"],
      ["stacked", "Stacked"],
    ]),
    total > 10 && bound(page, "top", select({ "aria-label": "Topics shown" }, choices)),
    tools.downloadButtons(),
  ];
  return card(
    "Themes over time",
    { tools: controls },
    page.part(["top", "shape", "from", "to"], draw, "tall"),
  );
}

/** Topics that are large at their peak and far above their usual share there. The largest are often generic. */
function mostProminent(topics) {
  const score = ({ peak, share }) => (peak ? prominence(peak.share, share) : 0);
  return topics
    .toSorted((a, b) => score(b) - score(a))
    .slice(0, USUAL_TOPICS)
    .map((topic) => topic.topic_id);
}
