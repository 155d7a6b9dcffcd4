// Events on a chart's time axis: a numbered bar above the plot for each, and a line down from its peak.

import { faded } from "./colors.js";

export const EVENT_LANE = 30;
const NUMBER_PIXELS = 13;

/** `events` carry their `number` in the list beside the chart. */
export function eventMarks(events, axis, periods, theme, plotWidth) {
  const [first, last] = [periods[0].start, periods.at(-1).end];
  const clipped = (time) => Math.max(first, Math.min(last, axis.position(time)));
  const shapes = [];
  const annotations = [];
  const taken = [];
  for (const event of events.toSorted((a, b) => b.sharpness - a.sharpness)) {
    const [start, peak, end] = [event.time, event.peak, event.timeEnd].map(clipped);
    if (peak !== axis.position(event.peak)) continue;
    const between = (left, right) => ({ x0: axis.plotted(left), x1: axis.plotted(right), yref: "paper" });
    const lane = { ysizemode: "pixel", yanchor: 1, y0: 1, y1: 5, fillcolor: faded(theme.event, 0.45) };
    const dotted = { color: faded(theme.event, 0.55), width: 1, dash: "2px,3px" };
    shapes.push(
      { type: "rect", ...between(start, end), ...lane, line: { width: 0 } },
      { type: "line", ...between(peak, peak), y0: 0, y1: 1, layer: "below", line: dotted },
    );
    // Where numbers would overlap, the sharper event keeps its own.
    const pixel = (plotWidth * (peak - first)) / (last - first);
    if (taken.some((other) => Math.abs(other - pixel) < NUMBER_PIXELS)) continue;
    taken.push(pixel);
    annotations.push({
      text: String(event.number),
      x: axis.plotted(peak),
      y: 1,
      yref: "paper",
      yanchor: "bottom",
      yshift: 6,
      showarrow: false,
      font: { size: 11, color: theme.text, weight: 600 },
    });
  }
  return { shapes, annotations };
}
