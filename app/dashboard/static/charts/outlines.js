// Lines and areas through a value for each period. They break where the value is null.
// A single empty period, such as a year without a speech, is crossed by a faint bridge between its neighbours.

import { runs } from "../data/curves.js";
import { faded } from "./colors.js";

/** The corners of each run: at its periods' middles, and level from there to its two ends. */
export function corners(periods, values) {
  return runs(values).map((run) => [
    [periods[run[0]].start, values[run[0]]],
    ...run.map((index) => [periods[index].middle, values[index]]),
    [periods[run.at(-1)].end, values[run.at(-1)]],
  ]);
}

/** The two ends of each bridge. */
export function bridges(periods, values) {
  const isThere = (index) => (values[index] ?? null) !== null;
  return periods.flatMap(({ start, end }, index) =>
    !isThere(index) && isThere(index - 1) && isThere(index + 1)
      ? [
          [
            [start, values[index - 1]],
            [end, values[index + 1]],
          ],
        ]
      : [],
  );
}

function path(axis, pieces) {
  const points = pieces.flatMap((piece) => [...piece, [null, null]]);
  return {
    x: points.map(([x]) => (x === null ? null : axis.plotted(x))),
    y: points.map(([, y]) => y),
    mode: "lines",
  };
}

/** A line, its bridges, and a dot for each period that stands alone, whose line may be too short to see. */
export function lineTraces(axis, periods, values, line, legend = {}) {
  const lone = runs(values)
    .filter((run) => run.length === 1)
    .map(([index]) => [[periods[index].middle, values[index]]]);
  const marker = { color: line.color, size: 2.8 * line.width };
  return [
    { ...path(axis, corners(periods, values)), line, ...legend },
    { ...path(axis, bridges(periods, values)), line: { ...line, width: 1, dash: "1px,2px" } },
    { ...path(axis, lone), mode: "markers", marker, cliponaxis: false },
  ].filter((trace) => trace.x.length);
}

export function areaTraces(axis, periods, lower, upper, fillcolor, legend = {}) {
  const area = (outline) => {
    const below = outline(periods, lower);
    const pieces = outline(periods, upper).map((above, run) => [...above, ...below[run].toReversed()]);
    return { ...path(axis, pieces), fill: "toself", fillcolor, line: { width: 0 } };
  };
  return [
    { ...area(corners), ...legend },
    { ...area(bridges), opacity: 0.55 },
  ].filter((trace) => trace.x.length);
}

/** The stretches with no documents that are too long for a bridge. */
export function gapsIn(values) {
  return runs(values.map((value) => (value === null ? true : null))).filter((run) => run.length > 1);
}

export function shading(axis, start, end, fillcolor) {
  const [x0, x1] = [start, end].map(axis.plotted);
  return { type: "rect", x0, x1, yref: "paper", y0: 0, y1: 1, layer: "below", fillcolor, line: { width: 0 } };
}

export function veils(axis, periods, values, theme) {
  return gapsIn(values).map((run) =>
    shading(axis, periods[run[0]].start, periods[run.at(-1)].end, faded(theme.grid, 0.7)),
  );
}
