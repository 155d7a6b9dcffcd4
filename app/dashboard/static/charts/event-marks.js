// Events on a chart's time axis: a numbered bar above the plot for each, over a faint band.

import { faded } from "./colors.js";

export const EVENT_LANE = 30;
const NUMBER_PIXELS = 17;

/** `events` carry their `number` in the list beside the chart. */
export function eventMarks(events, axis, periods, theme, plotWidth) {
  const [first, last] = [periods[0].start, periods.at(-1).end];
  const clipped = (time) => Math.max(first, Math.min(last, axis.position(time)));
  const shapes = [];
  const annotations = [];
  const taken = [];
  for (const event of events.toSorted((a, b) => b.strength - a.strength)) {
    const [start, peak, end] = [event.time, event.peak, event.timeEnd].map(clipped);
    if (start === end) continue;
    const across = {
      type: "rect",
      x0: axis.plotted(start),
      x1: axis.plotted(end),
      yref: "paper",
      line: { width: 0 },
    };
    shapes.push(
      { ...across, y0: 0, y1: 1, layer: "below", fillcolor: faded(theme.event, 0.07) },
      { ...across, ysizemode: "pixel", yanchor: 1, y0: 2, y1: 5, fillcolor: faded(theme.event, 0.7) },
    );
    // Where numbers would overlap, the stronger event keeps its own.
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
