import { h, isolated } from "../../lib/dom.js";
import { swatch } from "../../parts/layout.js";

export function topicLink(subject, topic, query) {
  const attributes = { href: subject.topicLink(topic.topic_id, query), title: topic.label };
  return h("a.topic-link", attributes, swatch(topic.color), isolated(topic.label));
}
