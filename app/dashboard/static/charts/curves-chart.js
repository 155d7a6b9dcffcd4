// A few curves with their intervals; a single one also has its observed points.

import { column, largest } from "../data/curves.js";
import { faded } from "./colors.js";
import { areaTraces, lineTraces, shading, veils } from "./outlines.js";
import { plainText } from "./plot.js";
import { pointReadout } from "./readout.js";
import { timeChart } from "./time-chart.js";

const MOST_BANDS = 6;

/** `series` carry a name, a colour and, unless they are shares of words, a `unit`. `shaded` is two times. */
export function curvesChart({ axis, periods, series, shaded, invitation, onPick, onZoom }) {
  const alone = series.length === 1;
  const banded = series.length <= MOST_BANDS;
  const shares = series.map((each) => column(each, "share"));
  const highest = (name) => largest(series.map((each) => largest(column(each, name))));
  const ceiling = 1.06 * Math.max(highest(banded ? "upper" : "share"), alone ? highest("observed") : 0) || 1;
  // The series are of the same documents or of groups, so a gap is where none of them has any.
  const anyShare = periods.map(({ index }) => shares.find((each) => each[index] !== null)?.[index] ?? null);

  const band = (each) =>
    areaTraces(
      axis,
      periods,
      column(each, "lower"),
      column(each, "upper"),
      faded(each.color, alone ? 0.2 : 0.13),
      { name: "90% interval", showlegend: alone },
    );
  const line = (each, index) =>
    lineTraces(
      axis,
      periods,
      shares[index],
      { color: each.color, width: alone ? 2.4 : 2 },
      { name: alone ? "Estimated share" : plainText(each.name), showlegend: true },
    );
  const points = (each, theme) => {
    const documents = each.rows.map((row) => row.n_documents);
    const most = largest(documents) || 1;
    const size = documents.map((count) => 3 + (periods.length > 120 ? 4 : 6) * Math.sqrt(count / most));
    return {
      x: periods.map((period) => axis.plotted(period.middle)),
      y: column(each, "observed"),
      mode: "markers",
      marker: { size, color: faded(theme.text, 0.5), opacity: 1, line: { color: theme.surface, width: 0.6 } },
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
        ...(banded ? series.flatMap(band) : []),
        ...(alone ? [points(series[0], theme)] : []),
        ...series.flatMap(line),
      ],
      layout: {
        height: width < 560 ? 280 : 360,
        margin: { l: 48, r: 12, t: 10, b: 42, autoexpand: false },
        xaxis: { showgrid: false },
        yaxis: { range: [0, ceiling], tickformat: "~%", nticks: 7, ticklabelstandoff: 4 },
        shapes: [
          ...veils(axis, periods, anyShare, theme),
          ...(shaded
            ? [shading(axis, ...shaded.map((time) => axis.position(time)), faded(theme.warn, 0.14))]
            : []),
        ],
      },
    }),
    seriesAt(period, y) {
      const distances = shares.map((each) => Math.abs((each[period.index] ?? Infinity) - y));
      return distances.indexOf(Math.min(...distances));
    },
    readout: (period, index) =>
      pointReadout(axis, series[index], series[index].rows[period.index], invitation),
    onPick: (period, index) => period && onPick(series[index], period),
    onZoom,
  });
}
