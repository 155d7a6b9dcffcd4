// A chart over time that can be read by pointer or keyboard, picked from and zoomed.
// The readout is our own HTML rather than Plotly's hover label, so that screen readers follow it.

import { fill, h } from "../lib/dom.js";
import { baseLayout, plot } from "./plot.js";

const DRAG_PIXELS = 6;
const MARK_PIXELS = 14;
const HOW_TO_USE = "Arrow keys move across periods and topics; Enter opens the point.";

/**
 * figure(theme, width): {data, layout}, with a fixed margin and y range, so that pixels convert to values.
 * seriesAt(period, y): the index of the series under the pointer.  readout(period, series): what to say.
 * Optional: onPick(period, series), onZoom({from, to}), and markAt(position, reach), which gives the
 * {readout, href} of a mark in the top margin.
 */
export function timeChart({
  label,
  axis,
  periods,
  seriesCount,
  figure,
  seriesAt,
  readout,
  markAt,
  onPick,
  onZoom,
}) {
  const [first, last] = [periods[0].start, periods.at(-1).end];
  const chart = plot(`${label}. ${HOW_TO_USE}`, (theme, width) => {
    const { data, layout } = figure(theme, width);
    const xaxis = {
      type: axis.numeric ? "linear" : "date",
      range: [axis.plotted(first), axis.plotted(last)],
      fixedrange: !onZoom,
      tickangle: 0,
      // Ticks finer than the periods would date a year's value to its July.
      nticks: Math.min(periods.length + 1, Math.max(4, Math.round((width - layout.margin.l) / 70))),
      ...layout.xaxis,
    };
    // On a touch screen a drag must scroll the page.
    const dragmode = onZoom && !matchMedia("(pointer: coarse)").matches ? "zoom" : false;
    return { data, layout: baseLayout(theme, { ...layout, xaxis, dragmode }) };
  });
  const [cursor, mark] = [h("div.cursor", { hidden: true }), h("div.cursor.marked", { hidden: true })];
  const tip = h("div.tip", { hidden: true, "aria-live": "polite" });
  chart.append(mark, cursor, tip);
  Object.assign(chart, { role: "application", tabIndex: 0 });
  chart.dataset.focus = "chart";

  let current = null;
  let markedTime;
  let pressedAt = null;

  function area() {
    const { width, height, margin } = chart.drawn.layout;
    return { ...margin, width: width - margin.l - margin.r, height: height - margin.t - margin.b };
  }

  function shade(element, period) {
    element.hidden = !period;
    if (!period) return 0;
    const { l, t, width, height } = area();
    const [left, right] = [period.start, period.end].map((x) => l + (width * (x - first)) / (last - first));
    const box = { left, width: Math.max(2, right - left), top: t, height };
    for (const [name, pixels] of Object.entries(box)) element.style[name] = `${pixels}px`;
    return (left + right) / 2;
  }

  function show(point, top) {
    const changed = point?.period !== current?.period || point?.series !== current?.series;
    current = point;
    tip.hidden = !point;
    const middle = shade(cursor, point?.period);
    if (!point) return;
    if (changed) fill(tip, readout(point.period, point.series));
    placeTip(middle, top);
  }

  function placeTip(middle, top) {
    const fitsRight = middle + 16 + tip.offsetWidth < chart.clientWidth;
    tip.style.left = `${fitsRight ? middle + 16 : Math.max(0, middle - 16 - tip.offsetWidth)}px`;
    tip.style.top = `${Math.max(0, Math.min(top, chart.clientHeight - tip.offsetHeight))}px`;
  }

  function pointAt(event) {
    const bounds = chart.getBoundingClientRect();
    const { l, t, width, height } = area();
    const [x, y] = [(event.clientX - bounds.left - l) / width, (event.clientY - bounds.top - t) / height];
    const position = first + x * (last - first);
    if (y < 0 || y > 1) return { above: y < 0 && markAt?.(position, (MARK_PIXELS * (last - first)) / width) };
    const period = x >= 0 && periods.find((each) => position < each.end);
    const [low, high] = chart.drawn.layout.yaxis.range;
    return { period, series: seriesAt(period || periods[0], high - y * (high - low)) };
  }

  chart.addEventListener("pointermove", (event) => {
    if (!chart.drawn) return;
    const point = pointAt(event);
    const { left, top } = chart.getBoundingClientRect();
    show(point.period ? point : null, event.clientY - top + 14);
    chart.classList.toggle("on-mark", Boolean(point.above));
    if (!point.above) return;
    fill(tip, point.above.readout).hidden = false;
    placeTip(event.clientX - left, event.clientY - top + 14);
  });
  chart.addEventListener("pointerdown", (event) => (pressedAt = event.clientX));
  chart.addEventListener("click", (event) => {
    const point = chart.drawn && Math.abs(event.clientX - pressedAt) < DRAG_PIXELS && pointAt(event);
    if (point?.above) location.hash = point.above.href;
    else if (point?.series >= 0) onPick?.(point.period, point.series);
  });
  for (const leaving of ["pointerleave", "blur"]) chart.addEventListener(leaving, () => show(null));

  chart.addEventListener("keydown", (event) => {
    if (!chart.drawn || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape") return show(null);
    if (event.key === "Enter") return current && onPick?.(current.period, current.series);
    const far = periods.length;
    const move = {
      ArrowLeft: [-1, 0],
      ArrowRight: [1, 0],
      PageUp: [-10, 0],
      PageDown: [10, 0],
      Home: [-far, 0],
      End: [far, 0],
      ArrowUp: [0, -1],
      ArrowDown: [0, 1],
    }[event.key];
    if (!move) return;
    event.preventDefault();
    const from = current ?? {
      period: periods.find((each) => each.time === markedTime) ?? periods[0],
      series: 0,
    };
    const within = (index, length) => Math.max(0, Math.min(length - 1, index));
    const period = periods[within(from.period.index + move[0], far)];
    show({ period, series: within(from.series + move[1], seriesCount) }, area().t);
  });

  chart.onRange = (...ends) => {
    if (ends[0] === undefined) return;
    const [from, to] = ends.map((end) => Math.max(first, Math.min(last, axis.unplotted(end))));
    onZoom({ from: axis.spell(from, to - from), to: axis.spell(to, to - from) });
  };

  /** Keep the period that starts at this time shaded. */
  chart.mark = (time = markedTime) => {
    markedTime = time;
    if (chart.drawn)
      shade(
        mark,
        periods.find((period) => String(period.time) === String(time)),
      );
  };
  chart.addEventListener("drawn", () => chart.mark());
  return chart;
}
