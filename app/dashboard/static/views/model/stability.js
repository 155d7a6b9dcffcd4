// How well the other chains of a fit reproduce its topics.

import { h } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { card, meter } from "../../parts/layout.js";
import { fitAgainLink } from "../corpus/fitting.js";
import { isUnstable, topicLink } from "./topic-link.js";

const SHOWN = 8;
const SCALE =
  "Stability runs from 0, for a topic that no other chain found, to 1, for one that all found alike.";

export function stabilityCard(subject) {
  const topics = subject.byStability.toReversed();
  if (!topics.length) {
    const again = fitAgainLink("a", subject.model, "Fit it again with more chains");
    const note =
      "This fit had one chain, so it cannot tell which topics another random start would find too.";
    return card("Stability", {}, h("p", null, note), again);
  }
  const row = (topic) =>
    h(
      "li",
      null,
      topicLink(subject, topic),
      meter(topic.stability, topic.color),
      h("span.note", null, number(topic.stability, 2)),
    );
  const median = (topics[(topics.length - 1) >> 1].stability + topics[topics.length >> 1].stability) / 2;
  const summary =
    `Across ${count(subject.model.settings.chains, "chain")}, the median is ${number(median, 2)}. ` +
    `Unstable: ${number(topics.filter(isUnstable).length)} of ${count(topics.length, "topic")}.`;
  return card(
    "Stability",
    { note: SCALE },
    h("p", null, summary),
    h("h3", null, "The least stable"),
    h("ol.bars.wide", null, topics.slice(0, SHOWN).map(row)),
    h("a", { href: subject.link([], { sort: "stability" }) }, "All topics, by stability"),
  );
}
