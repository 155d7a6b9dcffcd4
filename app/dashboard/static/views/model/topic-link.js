import { h, isolated } from "../../lib/dom.js";
import { swatch } from "../../parts/layout.js";

const STABLE = 0.7;

export function topicLink(subject, topic, query) {
  const attributes = { href: subject.topicLink(topic.topic_id, query), title: topic.label };
  return h("a.topic-link", attributes, swatch(topic.color), isolated(topic.label), backgroundBadge(topic));
}

export function backgroundBadge(topic) {
  const title = "A manner of writing or an era's common words, not a subject";
  return topic.background && h("span.badge", { title }, "Background");
}

export function isSeeded(topic) {
  return topic.seeds?.length > 0;
}

export function isUnstable(topic) {
  return topic.stability !== null && topic.stability < STABLE;
}

/** What a reader should know of how a topic came about. */
export function originBadges(topic) {
  const title = `Its stability is under ${STABLE}: another random start may well not find it`;
  return [
    isSeeded(topic) && h("span.badge", { title: `Seed words: ${topic.seeds.join(", ")}` }, "Seeded"),
    isUnstable(topic) && h("span.badge.doubt", { title }, "Unstable"),
  ];
}
