import { h, isolated } from "../../lib/dom.js";
import { swatch } from "../../parts/layout.js";

export function topicLink(subject, topic, query) {
  const attributes = { href: subject.topicLink(topic.topic_id, query), title: topic.label };
  return h("a.topic-link", attributes, swatch(topic.color), isolated(topic.label), backgroundBadge(topic));
}

export function backgroundBadge(topic) {
  const title = "A manner of writing or an era's common words, not a subject";
  return topic.background && h("span.badge", { title }, "Background");
}
