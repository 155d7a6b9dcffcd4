// Events on a chart's time axis: a numbered bar above the plot for each, and a line down from its peak.

import { faded } from "./colors.js";
import { plainText } from "./plot.js";

export const EVENT_LANE = 30;
const NUMBER_PIXELS = 15;

/** `events` come strongest first, with their `number` in the list beside the chart. `marked` has the numbers' places. */
export function eventMarks(events, axis, periods, theme, plotWidth) {
  const [first, last] = [periods[0].start, periods.at(-1).end];
  const clipped = (time) => Math.max(first, Math.min(last, axis.position(time)));
  const shapes = [];
  const annotations = [];
  const marked = [];
  const gap = (NUMBER_PIXELS * (last - first)) / plotWidth;
  for (const event of events) {
    const [start, peak, end] = [event.time, event.peak, event.timeEnd].map(clipped);
    const between = (left, right) => ({ x0: axis.plotted(left), x1: axis.plotted(right), yref: "paper" });
    const lane = { ysizemode: "pixel", yanchor: 1, y0: 1, y1: 5, fillcolor: faded(theme.event, 0.45) };
    const dotted = { color: faded(theme.event, 0.55), width: 1, dash: "2px,3px" };
    shapes.push(
      { type: "rect", ...between(start, end), ...lane, line: { width: 0 } },
      { type: "line", ...between(peak, peak), y0: 0, y1: 1, layer: "below", line: dotted },
    );
    const place = freePlace(
      peak,
      gap,
      marked.map((other) => other.place),
      [first, last],
    );
    marked.push({ event, place });
    annotations.push({
      text: String(event.number),
      x: axis.plotted(place),
      y: 1,
      yref: "paper",
      yanchor: "bottom",
      yshift: 6,
      showarrow: false,
      font: { size: 11, color: theme.text, weight: 600 },
    });
  }
  return { shapes, annotations, marked };
}

/** Traces that draw nothing, so that a downloaded image's legend says what each number is. */
export function eventKeys(events, axis) {
  return events.map(({ number, text, time, timeEnd }) => ({
    x: [null],
    y: [null],
    mode: "none",
    name: plainText(`${number}. ${text} (${axis.stretch(time, timeEnd)})`),
    showlegend: true,
  }));
}

/** The place nearest to `wanted` that keeps a gap from those taken, so that numbers never overlap. */
function freePlace(wanted, gap, taken, [first, last]) {
  const places = [wanted, ...taken.flatMap((other) => [other - gap, other + gap])];
  const isFree = (place) =>
    place >= first && place <= last && taken.every((other) => Math.abs(other - place) > 0.99 * gap);
  return places.filter(isFree).sort((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted))[0] ?? wanted;
}
