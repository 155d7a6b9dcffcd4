// A few curves with their intervals; a single one also has its observed points.

import { column, largest } from "../data/curves.js";
import { faded } from "./colors.js";
import { plainText } from "./plot.js";
import { pointReadout } from "./readout.js";
import { spread, timeChart } from "./time-chart.js";

const MOST_BANDS = 6;

/** `series` carry a name and a colour. */
export function curvesChart({ axis, periods, series, invitation, onPick, onZoom }) {
  const { x, pad } = spread(axis, periods);
  const alone = series.length === 1;
  const banded = series.length <= MOST_BANDS;
  // A group's curve says nothing about the times when that group has no documents.
  const values = (each, name) =>
    each.rows.map((row) => (each.group !== undefined && row.support !== "data" ? null : row[name]));
  const highest = (name) => largest(series.map((each) => largest(values(each, name))));
  const ceiling = 1.06 * Math.max(highest(banded ? "upper" : "share"), alone ? highest("observed") : 0) || 1;

  const band = (each) => {
    const [lower, upper] = [pad(values(each, "lower")), pad(values(each, "upper"))];
    const outline = runs(upper).flatMap((run) => [
      ...run.map((index) => [x[index], upper[index]]),
      ...run.toReversed().map((index) => [x[index], lower[index]]),
      [null, null],
    ]);
    return {
      x: outline.map(([time]) => time),
      y: outline.map(([, share]) => share),
      mode: "lines",
      fill: "toself",
      fillcolor: faded(each.color, alone ? 0.2 : 0.13),
      line: { width: 0 },
      name: "90% interval",
      showlegend: alone,
    };
  };
  const line = (each) => ({
    x,
    y: pad(values(each, "share")),
    // A group may have documents in one period alone, which a line would not show.
    mode: each.group === undefined ? "lines" : "lines+markers",
    marker: { size: [0, ...periods.map(() => 4), 0], opacity: 1, line: { width: 0 } },
    line: { color: each.color, width: alone ? 2.4 : 2 },
    name: alone ? "Estimated share" : plainText(each.name),
    showlegend: true,
  });
  const points = (each, theme) => {
    const documents = column(each, "n_documents");
    const most = largest(documents) || 1;
    const size = documents.map((count) => 3 + (periods.length > 120 ? 4 : 6) * Math.sqrt(count / most));
    const marker = {
      size,
      color: faded(theme.text, 0.5),
      opacity: 1,
      line: { color: theme.surface, width: 0.6 },
    };
    const y = column(each, "observed");
    return {
      x: x.slice(1, -1),
      y,
      mode: "markers",
      marker,
      cliponaxis: false,
      name: "Observed",
      showlegend: true,
    };
  };

  return timeChart({
    label: alone ? `The share of ${series[0].name} over time` : `${series.length} curves over time`,
    axis,
    periods,
    seriesCount: series.length,
    figure: (theme, width) => ({
      data: [
        ...(banded ? series.map(band) : []),
        ...(alone ? [points(series[0], theme)] : []),
        ...series.map(line),
      ],
      layout: {
        height: width < 560 ? 280 : 360,
        margin: { l: 48, r: 12, t: 10, b: 42, autoexpand: false },
        xaxis: { showgrid: false },
        yaxis: { range: [0, ceiling], tickformat: "~%", nticks: 7, ticklabelstandoff: 4 },
        shapes: alone ? veils(series[0], axis, periods, theme) : [],
      },
    }),
    seriesAt(period, y) {
      const distances = series.map((each) => Math.abs((values(each, "share")[period.index] ?? Infinity) - y));
      return distances.indexOf(Math.min(...distances));
    },
    readout: (period, index) =>
      pointReadout(axis, series[index], series[index].rows[period.index], invitation),
    onPick: (period, index) => period && onPick(series[index], period),
    onZoom,
  });
}

/** The indices of each unbroken run of values that are not null. */
function runs(values) {
  const found = [];
  values.forEach((value, index) => {
    if (value === null) return;
    if (found.at(-1)?.at(-1) === index - 1) found.at(-1).push(index);
    else found.push([index]);
  });
  return found;
}

/** The stretches with no documents. A single empty period shows well enough by its missing point. */
export function gapsOf(series) {
  return runs(series.rows.map((row) => (row.support === "data" ? null : true))).filter(
    (run) => run.length > 1,
  );
}

function veils(series, axis, periods, theme) {
  return gapsOf(series).map((run) => ({
    type: "rect",
    x0: axis.plotted(periods[run[0]].start),
    x1: axis.plotted(periods[run.at(-1)].end),
    yref: "paper",
    y0: 0,
    y1: 1,
    fillcolor: faded(theme.grid, 0.7),
    line: { width: 0 },
  }));
}
