// One curve, or one for each group, with its tools. A click picks the point whose documents are listed.

import { distinctColor, MOST_SERIES } from "../../charts/colors.js";
import { curvesChart } from "../../charts/curves-chart.js";
import { gapsIn } from "../../charts/outlines.js";
import { column, contribution, hasData } from "../../data/curves.js";
import { h, isolated } from "../../lib/dom.js";
import { card, swatch } from "../../parts/layout.js";
import { empty } from "../../parts/states.js";
import { only, zoomHint } from "./chart-tools.js";

/**
 * `fetchCurves(query)` answers for `asked` and the address's values of `names`.
 * `look` is the curve's {name, color, unit}, and `documents` the card that a picked point fills, if any.
 */
export function curveCard(tools, { names, asked, fetchCurves, look, shaded, documents }) {
  const { page, subject } = tools;
  const onPick = ({ group }, period) => {
    if (!documents) return;
    page.set({ at: period.time, until: period.time_end, group });
    if (documents.getBoundingClientRect().top > innerHeight - 160)
      documents.firstChild.scrollIntoView({ block: "center" });
  };
  const onZoom = names.includes("from") ? tools.zoom : null;
  const draw = async (address) => {
    const query = { ...asked, ...only(address, names) };
    const curves = await fetchCurves(query);
    const present = curves.series
      .filter((each) => each.rows.some(hasData))
      .map((each) => ({ ...each, ...look }));
    if (!present.length) return empty("No documents match", "Choose another window or filter.");
    const series = query.group_by ? largestGroups(present) : present;
    const invitation = documents && "Click to read the documents";
    const chart = curvesChart({ ...curves, series, axis: subject.axis, shaded, invitation, onPick, onZoom });
    chart.mark(page.query.at);
    const key = query.group_by ? groupLegend(series, present.length) : curveLegend(series[0], shaded);
    return [tools.adopt(chart, query), h("div.legend", null, key)];
  };
  page.watch(["at"], ({ at }) => tools.chart?.mark(at ?? null));
  const note = [documents && "Click a point to read the documents behind it.", onZoom && zoomHint()];
  return card(
    `Share of ${look.unit ?? "words"} over time`,
    { note, tools: [tools.resetButton(), tools.downloadButtons()] },
    tools.fields(names),
    page.part(names, draw, "tall"),
  );
}

function largestGroups(series) {
  return series
    .toSorted((a, b) => contribution(b) - contribution(a))
    .slice(0, MOST_SERIES)
    .map((each, index) => ({ ...each, name: each.group, color: distinctColor(index) }));
}

function groupLegend(series, total) {
  const rest =
    total > series.length
      ? ` The ${series.length} of ${total} that hold most of it are drawn; the CSV has all.`
      : "";
  return [
    series.map((each) => h("span", null, swatch(each.color), isolated(each.name))),
    h("span.note", null, `Shares are within each group.${rest}`),
  ];
}

function curveLegend(series, shaded) {
  const entries = {
    line: "Estimated share",
    band: "90% interval",
    dot: "Observed; larger means more documents",
  };
  if (shaded) entries.window = "The event";
  if (gapsIn(column(series, "share")).length) entries.gap = "No documents";
  const entry = ([shape, text]) =>
    h("span", null, h(`span.key.${shape}`, { style: { "--color": series.color } }), text);
  return Object.entries(entries).map(entry);
}
