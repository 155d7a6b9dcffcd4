// Many topics across time: a row each, or stacked.

import { column, largest } from "../data/curves.js";
import { percent, shortened } from "../lib/format.js";
import { faded } from "./colors.js";
import { EVENT_LANE, eventKeys, eventMarks } from "./event-marks.js";
import { areaTraces, lineTraces, veils } from "./outlines.js";
import { plainText } from "./plot.js";
import { eventReadout, pointReadout } from "./readout.js";
import { timeChart } from "./time-chart.js";

const NARROW = 560;
const AXIS_ROOM = 40;
const LABEL_HEIGHT = 14;

/** `series` carry a name and a colour, and are in the order of their peaks. `events` carry an `href`. */
export function themesChart({ axis, periods, series, events, stacked, onPick, onZoom }) {
  const shape = (stacked ? stack : ridges)(axis, periods, series);
  let marked = [];
  return timeChart({
    label: `The share of ${series.length} topics over time`,
    axis,
    periods,
    seriesCount: series.length,
    figure(theme, width) {
      const { data, layout } = shape.figure(theme, width);
      const marks = eventMarks(events, axis, periods, theme, width - layout.margin.l - layout.margin.r);
      marked = marks.marked;
      layout.shapes = [...veils(axis, periods, column(series[0], "share"), theme), ...marks.shapes];
      layout.annotations.push(...marks.annotations);
      layout.margin = {
        ...layout.margin,
        t: events.length ? EVENT_LANE : 8,
        b: AXIS_ROOM,
        autoexpand: false,
      };
      layout.height += layout.margin.t + layout.margin.b;
      return { data: [...data, ...eventKeys(events, axis)], layout };
    },
    seriesAt: shape.seriesAt,
    markAt(position, reach) {
      const distance = ({ place }) => Math.abs(place - position);
      const [nearest] = marked
        .filter((mark) => distance(mark) < reach)
        .sort((a, b) => distance(a) - distance(b));
      return nearest && { readout: eventReadout(axis, nearest.event), href: nearest.event.href };
    },
    readout: (period, index) =>
      pointReadout(axis, series[index], series[index].rows[period.index], "Click to open"),
    onPick: (period, index) => onPick(series[index], period),
    onZoom,
  });
}

function ridges(axis, periods, series) {
  const shares = series.map((each) => column(each, "share"));
  const peaks = shares.map(largest);
  const base = (index) => series.length - 1 - index;
  // Sharp peaks may reach into the row above; broad curves would hide it.
  const filled = shares.flatMap((own, index) =>
    own.filter((share) => share !== null).map((share) => share / (peaks[index] || 1)),
  );
  const ridgeHeight = filled.reduce((sum, value) => sum + value, 0) / filled.length < 0.25 ? 1.3 : 0.92;
  const figure = (theme, width) => {
    const narrow = width < NARROW;
    const widest = largest(series.map((each) => textWidth(each.name, theme)));
    const labelRoom = narrow ? 4 : Math.ceil(Math.min(widest + 14, 0.26 * width));
    const data = series.flatMap((each, index) => {
      const scale = (narrow ? 0.62 : ridgeHeight) / (peaks[index] || 1);
      const raised = (by) => shares[index].map((share) => (share === null ? null : base(index) + by * share));
      return [
        ...areaTraces(axis, periods, raised(0), raised(scale), faded(each.color, 0.55)),
        ...lineTraces(axis, periods, raised(scale), { color: each.color, width: 1.2 }),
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

/** A layer's colour. Neighbours peak together and so have like colours, which shades tell apart. */
export function layerColor(color, index) {
  return faded(color, [0.8, 0.45, 0.62][index % 3]);
}

function stack(axis, periods, series) {
  // The first series is on top, as it is among the rows. The last outline is the floor.
  const tops = [];
  tops[series.length] = column(series[0], "share").map((share) => (share === null ? null : 0));
  for (let index = series.length - 1; index >= 0; index--) {
    tops[index] = tops[index + 1].map((below, period) =>
      below === null ? null : below + series[index].rows[period].share,
    );
  }
  const ceiling = Math.min(1, 1.03 * largest(tops[0])) || 1;
  const figure = (theme, width) => {
    const height = width < NARROW ? 360 : 520;
    const data = series.flatMap((each, index) =>
      areaTraces(axis, periods, tops[index + 1], tops[index], layerColor(each.color, index), {
        name: plainText(each.name),
        showlegend: true,
      }),
    );
    const annotations = series.flatMap((each, index) => {
      for (const text of [each.name, each.name.split(", ")[0]]) {
        const room = widestRoom(tops[index + 1], tops[index], (textWidth(text, theme) + 6) / (width - 52));
        if ((height * room.height) / ceiling < LABEL_HEIGHT) continue;
        const place = { xref: "paper", xanchor: "center", x: room.x, y: room.y, showarrow: false };
        return { ...place, text: plainText(text), font: { color: theme.text, size: 12 } };
      }
      return [];
    });
    const yaxis = { range: [0, ceiling], tickformat: ".0%", ticklabelstandoff: 4 };
    return { data, layout: { height, margin: { l: 44, r: 8 }, yaxis, annotations } };
  };
  return {
    figure,
    seriesAt: (period, y) =>
      Math.max(
        0,
        series.findLastIndex((_, index) => tops[index][period.index] >= y),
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
