// A model at a glance: its themes across time, its events, its trends and all its topics.

import { sparklines } from "../../charts/sparkline.js";
import { layerColor, themesChart } from "../../charts/themes-chart.js";
import { contribution, hasData, highestPeriod, prominence } from "../../data/curves.js";
import { h, isolated } from "../../lib/dom.js";
import { bound, segmented, select } from "../../parts/controls.js";
import { card, swatch } from "../../parts/layout.js";
import { empty, notice } from "../../parts/states.js";
import { ChartTools, only, zoomHint } from "./chart-tools.js";
import { eventRanking, eventsCard } from "./events.js";
import { hiddenCard } from "./shaping.js";
import { topicGrid } from "./topic-grid.js";
import { isSeeded } from "./topic-link.js";
import { trendsCard } from "./trends.js";
import { modelWarnings } from "./warnings.js";

const USUAL_TOPICS = 20;
const MOST_TOPICS = 120;
const NAMES = ["from", "to", "where", "adjust_for"];

export function overview(page, subject) {
  page.title(subject.name);
  const sparkline = sparklines(subject);
  const grid = [topicGrid(page, subject, sparkline), hiddenCard(subject)];
  if (!subject.dated) {
    const advice =
      "These documents have no dates, so there are no curves. If the file has dates, name their column.";
    return [notice(advice), modelWarnings(subject), grid];
  }
  const ranking = eventRanking(subject);
  return [
    modelWarnings(subject),
    h("div.with-side", null, themesCard(page, subject, ranking), eventsCard(page, subject, ranking)),
    trendsCard(page, subject, sparkline, ranking),
    grid,
  ];
}

function themesCard(page, subject, ranking) {
  const tools = new ChartTools(page, subject, `${subject.name}: themes over time`);
  const draw = async (address) => {
    const stacked = address.shape === "stacked";
    const selection = only(address, NAMES);
    // The events card reports its own failure.
    const { leading = [], others = [] } = await ranking(address).catch(() => ({}));
    const {
      periods,
      series: chosen,
      description,
    } = await chosenCurves(subject, selection, {
      top: address.top,
      stacked,
      events: [...leading, ...others],
    });
    if (!chosen[0]?.rows.some(hasData))
      return empty("No documents match", "Choose another window or filter.");
    const rows = new Map(chosen.map((series) => [series.topic_id, series]));
    const series = subject.byPeak
      .filter((topic) => rows.has(topic.topic_id))
      .map(({ topic_id: id, label, color, background }) => ({
        ...rows.get(id),
        name: background ? `(background) ${label}` : label,
        color,
      }));
    if (selection.from || selection.to || selection.where)
      series.sort((a, b) => highestPeriod(a) - highestPeriod(b));
    const onPick = ({ topic_id }, period) => {
      const point = period && subject.live ? { at: period.time, until: period.time_end } : {};
      location.hash = subject.topicLink(topic_id, { ...selection, ...point });
    };
    const chart = themesChart({
      periods,
      series,
      axis: subject.axis,
      events: leading,
      stacked,
      onPick,
      onZoom: tools.zoom,
    });
    const entry = (each, index) =>
      h(
        "a",
        { href: subject.topicLink(each.topic_id, selection) },
        swatch(layerColor(each.color, index)),
        isolated(each.name),
      );
    const scale = stacked ? "stacked by share of all words" : "each scaled to its own peak (on the right)";
    const marks = leading.length ? " Numbers mark events." : "";
    return [
      tools.adopt(chart, { topic_id: [...rows.keys()], ...selection }),
      stacked && h("div.legend", null, series.map(entry)),
      h("p.note", null, `${description}, ${scale}.${marks}`, zoomHint()),
    ];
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
    tools.fields(NAMES),
    page.part(["top", "shape", ...NAMES], draw, "tall"),
  );
}

/** The `top` largest topics, or else the highlights, which leave out the background. */
async function chosenCurves(subject, selection, { top, stacked, events }) {
  const subjects = subject.topics.filter((topic) => !topic.background);
  if (top || !subjects.length) {
    const curves = await subject.curves({ top: Number(top ?? USUAL_TOPICS), ...selection });
    const shown = curves.series.length;
    return {
      ...curves,
      description: shown < subject.topics.length ? `The ${shown} largest topics` : "All topics",
    };
  }
  const few = subjects.length <= USUAL_TOPICS;
  // Peaks are those of the whole corpus, so a part of it goes by size within that part.
  if (few || !(stacked || selection.from || selection.to || selection.where)) {
    const curves = await subject.curves({ topic_id: highlights(subjects, events), ...selection });
    return {
      ...curves,
      description: few
        ? "All subjects"
        : `${subjects.some(isSeeded) ? "The seeded topics and the" : `The ${USUAL_TOPICS}`} subjects with the strongest events and peaks`,
    };
  }
  const { periods, series } = await subject.curves({
    top: USUAL_TOPICS + subject.topics.length - subjects.length,
    ...selection,
  });
  const largest = series
    .filter((each) => subjects.includes(subject.byId.get(each.topic_id)))
    .sort((a, b) => contribution(b) - contribution(a));
  return {
    periods,
    series: largest.slice(0, USUAL_TOPICS),
    description: `The ${USUAL_TOPICS} largest subjects`,
  };
}

/**
 * Seeded topics, the main topics of the numbered events, and then the most marked peaks; the largest topics are
 * often generic. A peak may be one source's chat or a week of few documents, so those that a story bears out go first.
 */
function highlights(topics, events) {
  const score = ({ peak, share }) => (peak ? prominence(peak.share, share) : 0);
  const byPeak = topics.toSorted((a, b) => score(b) - score(a)).map((topic) => topic.topic_id);
  const mainTopics = (chosen) => chosen.map((event) => event.topic_ids[0]);
  const borneOut = mainTopics(events.filter((event) => !event.recurring && !(event.top_source_share > 0.5)));
  const ranked = [
    ...topics.filter(isSeeded).map((topic) => topic.topic_id),
    ...mainTopics(events.filter((event) => event.number)).filter((id) => byPeak.includes(id)),
    ...byPeak.filter((id) => borneOut.includes(id)),
    ...byPeak,
  ];
  return [...new Set(ranked)].slice(0, USUAL_TOPICS);
}
