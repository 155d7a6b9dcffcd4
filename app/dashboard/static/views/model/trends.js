// What is rising and falling between two windows.

import { h } from "../../lib/dom.js";
import { percent, points } from "../../lib/format.js";
import { bound, field } from "../../parts/controls.js";
import { card } from "../../parts/layout.js";
import { topicLink } from "./topic-link.js";

const SHOWN = 4;
// The address's names for the API's, since `from` and `to` there are the chart's zoom.
const WINDOWS = [
  ["recent_from", "from", "Recent, from"],
  ["recent_to", "to", "Recent, to"],
  ["baseline_from", "baseline_from", "Baseline, from"],
  ["baseline_to", "baseline_to", "Baseline, to"],
];

export function trendsCard(page, subject, sparkline) {
  const item = (trend) => {
    const topic = subject.byId.get(trend.topic_id);
    const interval = `90% interval: ${points(trend.lower)} to ${points(trend.upper)} points`;
    return h(
      "li",
      null,
      h(
        "div",
        null,
        topicLink(subject, topic),
        h("span.note", null, `${percent(trend.share_before)} → ${percent(trend.share_after)}`),
      ),
      sparkline(topic),
      h("strong.change", { "data-direction": trend.direction, title: interval }, points(trend.change)),
    );
  };
  const side = (trends, direction, heading) => {
    const found = trends.filter((trend) => trend.direction === direction);
    found.sort((a, b) => Math.abs(b.change) - Math.abs(a.change));
    const list = (items) => h("ul.rows", null, items.map(item));
    return [
      h("h3", null, heading),
      found.length
        ? list(found.slice(0, SHOWN))
        : h("p.note", null, `Nothing is ${direction} by more than chance.`),
      found.length > SHOWN &&
        h("details", null, h("summary", null, `${found.length - SHOWN} more`), list(found.slice(SHOWN))),
    ];
  };
  const draw = async (query) => {
    const answer = await subject.ask(
      "trends",
      Object.fromEntries(WINDOWS.map(([name, sent]) => [sent, query[name]])),
    );
    return [
      h("p.note", null, windowsOf(answer, subject.axis), ". Changes are in percentage points."),
      side(answer.items, "rising", "Rising"),
      side(answer.items, "falling", "Falling"),
    ];
  };
  const fields = WINDOWS.map(([name, , label]) => field(label, bound(page, name, h("input", { size: 8 }))));
  const open = WINDOWS.some(([name]) => page.query[name]);
  return card(
    "Rising and falling",
    {},
    page.part(
      WINDOWS.map(([name]) => name),
      draw,
    ),
    subject.live &&
      h("details", { open }, h("summary", null, "Choose the periods"), h("div.fields.pairs", null, fields)),
  );
}

function windowsOf(answer, axis) {
  if ((answer.time ?? null) === null) return "Recent against earlier";
  return `${axis.stretch(answer.time, answer.time_end)} against ${axis.stretch(answer.baseline_time, answer.baseline_time_end)}`;
}
