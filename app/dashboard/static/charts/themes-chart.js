// Many topics across time: a row each, or stacked.

import { column, largest } from "../data/curves.js";
import { percent, shortened } from "../lib/format.js";
import { blend, faded } from "./colors.js";
import { EVENT_LANE, eventMarks } from "./event-marks.js";
import { plainText } from "./plot.js";
import { eventReadout, pointReadout } from "./readout.js";
import { spread, timeChart } from "./time-chart.js";

const NARROW = 560;
const AXIS_ROOM = 40;
const LABEL_HEIGHT = 14;

/** `series` carry a name and a colour, and are in the order of their peaks. */
export function themesChart({ axis, periods, series, events, stacked, onPick, onZoom }) {
  const shape = (stacked ? stack : ridges)(axis, periods, series);
  return timeChart({
    label: `The share of ${series.length} topics over time`,
    axis,
    periods,
    seriesCount: series.length,
    figure(theme, width) {
      const { data, layout } = shape.figure(theme, width);
      const marks = eventMarks(events, axis, periods, theme, width - layout.margin.l - layout.margin.r);
      layout.margin = {
        ...layout.margin,
        t: events.length ? EVENT_LANE : 8,
        b: AXIS_ROOM,
        autoexpand: false,
      };
      layout.height += layout.margin.t + layout.margin.b;
      return {
        data,
        layout: { ...layout, ...marks, annotations: [...layout.annotations, ...marks.annotations] },
      };
    },
    seriesAt: shape.seriesAt,
    readoutAbove: (position) =>
      eventReadout(axis, events, position, (periods.at(-1).end - periods[0].start) / 60),
    readout: (period, index) =>
      pointReadout(axis, series[index], series[index].rows[period.index], "Click to open"),
    onPick: (period, index) => onPick(series[index], period),
    onZoom,
  });
}

function ridges(axis, periods, series) {
  const { x, pad } = spread(axis, periods);
  const peaks = series.map((each) => largest(column(each, "share")));
  const base = (index) => series.length - 1 - index;
  // Sharp peaks may reach into the row above; broad curves would hide it.
  const filled = series.flatMap((each, index) => each.rows.map((row) => row.share / (peaks[index] || 1)));
  const ridgeHeight = filled.reduce((sum, value) => sum + value) / filled.length < 0.25 ? 1.3 : 0.92;
  const figure = (theme, width) => {
    const narrow = width < NARROW;
    const widest = largest(series.map((each) => textWidth(each.name, theme)));
    const labelRoom = narrow ? 4 : Math.ceil(Math.min(widest + 14, 0.26 * width));
    const data = series.flatMap((each, index) => {
      const scale = (narrow ? 0.62 : ridgeHeight) / (peaks[index] || 1);
      return [
        { x: [x[0], x.at(-1)], y: [base(index), base(index)], mode: "lines", line: { width: 0 } },
        {
          x,
          y: pad(each.rows.map((row) => base(index) + scale * row.share)),
          mode: "lines",
          fill: "tonexty",
          fillcolor: faded(each.color, 0.55),
          line: { color: each.color, width: 1.2 },
        },
      ];
    });
    const annotations = series.flatMap((each, index) => {
      const row = { xref: "paper", y: base(index), yanchor: "bottom", yshift: -3, showarrow: false };
      const name = plainText(fitted(each.name, narrow ? width - 60 : labelRoom - 12, theme));
      const place = narrow ? { y: base(index) + 0.52, xanchor: "left" } : { xanchor: "right", xshift: -8 };
      return [
        { ...row, ...place, x: 0, text: name, font: { color: theme.text, size: 12.5 } },
        {
          ...row,
          x: 1,
          xanchor: "left",
          xshift: 5,
          text: plainText(percent(peaks[index])),
          font: { size: 11 },
        },
      ];
    });
    const top = series.length + (narrow ? 0.1 : ridgeHeight - 0.85);
    const rowHeight = narrow ? 42 : Math.max(24, Math.min(64, 500 / series.length));
    const yaxis = { range: [-0.15, top], visible: false };
    return {
      data,
      layout: {
        height: rowHeight * top,
        margin: { l: labelRoom, r: 42 },
        xaxis: { showgrid: false, showline: false },
        yaxis,
        annotations,
      },
    };
  };
  return { figure, seriesAt: (_, y) => Math.max(0, Math.min(series.length - 1, base(Math.floor(y)))) };
}

function stack(axis, periods, series) {
  const { x, pad } = spread(axis, periods);
  // The first series is on top, as it is among the rows.
  const tops = [];
  for (let index = series.length - 1; index >= 0; index--) {
    tops[index] = series[index].rows.map((row, period) => row.share + (tops[index + 1]?.[period] ?? 0));
  }
  const ceiling = Math.min(1, 1.03 * largest(tops[0])) || 1;
  const figure = (theme, width) => {
    const height = width < NARROW ? 360 : 520;
    const data = series.map((each, index) => ({
      x,
      y: pad(tops[index]),
      mode: "lines",
      fill: index === series.length - 1 ? "tozeroy" : "tonexty",
      fillcolor: blend(each.color, theme.surface, [0.2, 0.55, 0.38][index % 3]),
      line: { color: theme.surface, width: 0.6 },
      name: plainText(each.name),
    }));
    const annotations = series.flatMap((each, index) => {
      const bottoms = tops[index + 1] ?? periods.map(() => 0);
      for (const text of [each.name, each.name.split(", ")[0]]) {
        const room = widestRoom(bottoms, tops[index], (textWidth(text, theme) + 6) / (width - 52));
        if ((height * room.height) / ceiling < LABEL_HEIGHT) continue;
        const place = { xref: "paper", xanchor: "center", x: room.x, y: room.y, showarrow: false };
        return { ...place, text: plainText(text), font: { color: theme.text, size: 12 } };
      }
      return [];
    });
    const yaxis = { range: [0, ceiling], tickformat: ".0%", ticklabelstandoff: 4 };
    return { data: data.reverse(), layout: { height, margin: { l: 44, r: 8 }, yaxis, annotations } };
  };
  return {
    figure,
    seriesAt: (period, y) =>
      Math.max(
        0,
        tops.findLastIndex((top) => top[period.index] >= y),
      ),
  };
}

/** The tallest box between two outlines that is this fraction of the chart wide: its height and centre. */
function widestRoom(bottoms, tops, fraction) {
  const length = Math.ceil(fraction * tops.length) + 1;
  let best = { height: 0 };
  for (let start = 0; start + length <= tops.length; start++) {
    const floor = Math.max(...bottoms.slice(start, start + length));
    const height = Math.min(...tops.slice(start, start + length)) - floor;
    if (height > best.height) best = { height, x: (start + length / 2) / tops.length, y: floor + height / 2 };
  }
  return best;
}

const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, theme) {
  ruler.font = `12.5px ${theme.font}`;
  return ruler.measureText(text).width;
}

function fitted(text, pixels, theme) {
  let length = 60;
  while (length > 4 && textWidth(shortened(text, length), theme) > pixels) length--;
  return shortened(text, length);
}
