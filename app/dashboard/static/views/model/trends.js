// What is rising and falling between two windows.

import { h, isolated } from "../../lib/dom.js";
import { percent, points } from "../../lib/format.js";
import { bound, field } from "../../parts/controls.js";
import { card } from "../../parts/layout.js";
import { empty } from "../../parts/states.js";
import { only, selectionOf } from "./chart-tools.js";
import { topicLink } from "./topic-link.js";

const SHOWN = 4;
const SELECTION = ["where", "adjust_for"];
// The address's names for the API's, since `from` and `to` there are the chart's zoom.
const WINDOWS = [
  ["recent_from", "from", "Recent, from"],
  ["recent_to", "to", "Recent, to"],
  ["baseline_from", "baseline_from", "Baseline, from"],
  ["baseline_to", "baseline_to", "Baseline, to"],
];

export function trendsCard(page, subject, sparkline, ranking) {
  const item = (trend) => {
    const topic = subject.byId.get(trend.topic_id);
    const interval = `90% interval: ${points(trend.lower)} to ${points(trend.upper)} points`;
    return h(
      "li",
      null,
      h(
        "div",
        null,
        topicLink(subject, topic, only(page.query, SELECTION)),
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
    return h(
      "div",
      null,
      h("h3", null, heading),
      found.length
        ? list(found.slice(0, SHOWN))
        : h("p.note", null, `Nothing is ${direction} by more than chance.`),
      found.length > SHOWN &&
        h("details", null, h("summary", null, `${found.length - SHOWN} more`), list(found.slice(SHOWN))),
    );
  };
  const adjustment = async (query) => {
    const { sourceColumn: column } = await ranking(query).catch(() => ({}));
    if (query.adjust_for || query.where || !Object.hasOwn(subject.model.columns ?? {}, column)) return null;
    const onclick = () => page.set({ adjust_for: column });
    return [
      "A source that joins or grows makes a trend too: ",
      h("button.link.inline", { type: "button", onclick }, "adjust for\u00a0", isolated(column)),
    ];
  };
  const draw = async (query) => {
    const windows = Object.fromEntries(WINDOWS.map(([name, sent]) => [sent, query[name]]));
    const answer = await subject.ask("trends", { ...windows, ...only(query, SELECTION) });
    const [recent, baseline] = windowsOf(answer, subject.axis);
    const scope = [`${recent} against ${baseline}`, ...selectionOf(query, subject.model.columns)].join(", ");
    const advice = subject.live && "Choose other periods below.";
    if (!answer.n_documents || !answer.baseline_n_documents) {
      return [
        h("p.note", null, scope),
        empty(`There are no documents in ${answer.n_documents ? baseline : recent}`, advice),
      ];
    }
    if (answer.items.every((trend) => trend.direction === "unknown"))
      return [h("p.note", null, scope), empty("There are too few documents to tell", advice)];
    const trends = answer.items.filter((trend) => subject.byId.get(trend.topic_id)?.background === false);
    return [
      h("p.note", null, scope, ". Changes are in percentage points. ", await adjustment(query)),
      h("div.halves.wide-gap", null, side(trends, "rising", "Rising"), side(trends, "falling", "Falling")),
    ];
  };
  const fields = WINDOWS.map(([name, , label]) => field(label, bound(page, name, h("input", { size: 8 }))));
  const open = WINDOWS.some(([name]) => page.query[name]);
  return card(
    "Rising and falling",
    {},
    page.part([...WINDOWS.map(([name]) => name), ...SELECTION], draw),
    subject.live &&
      h("details", { open }, h("summary", null, "Choose the periods"), h("div.fields", null, fields)),
  );
}

function windowsOf(answer, axis) {
  if (answer.time === null) return ["the recent period", "the baseline"];
  return [
    axis.stretch(answer.time, answer.time_end),
    axis.stretch(answer.baseline_time, answer.baseline_time_end),
  ];
}
