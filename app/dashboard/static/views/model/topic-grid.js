// Every topic as a small card, to search and sort.

import { h } from "../../lib/dom.js";
import { count, number, percent } from "../../lib/format.js";
import { bound, select } from "../../parts/controls.js";
import { empty } from "../../parts/states.js";
import { modelEdits } from "./shaping.js";
import { backgroundBadge, isSeeded, originBadges } from "./topic-link.js";

const TYPING_MS = 120;

export function topicGrid(page, subject, sparkline) {
  const cards = new Map(
    subject.topics.map((topic) => [topic.topic_id, topicCard(subject, topic, sparkline)]),
  );
  const found = h("p.note", { role: "status" });
  const orders = {
    peak: subject.byPeak,
    coherence: subject.topics.toSorted((a, b) => b.coherence - a.coherence),
    seeded: subject.topics.toSorted((a, b) => isSeeded(b) - isSeeded(a)),
    stability: subject.topics.toSorted((a, b) => b.stability - a.stability),
  };
  const draw = async ({ q, sort }) => {
    const matches = q ? await searchTopics(page, subject, q) : subject.topics;
    if (q !== page.query.q) return null;
    const topics = Object.hasOwn(orders, sort)
      ? orders[sort].filter((topic) => matches.includes(topic))
      : matches;
    found.textContent = `${q ? `${topics.length} of ` : ""}${count(subject.topics.length, "topic")}`;
    if (!topics.length)
      return empty("No topic has that word", "Try another spelling, or a more common word.");
    return h(
      "ul.grid",
      null,
      topics.map((topic) => cards.get(topic.topic_id)),
    );
  };
  const sorts = [
    ["", "Largest first"],
    subject.dated && ["peak", "Earliest peak first"],
    ["coherence", "Most coherent first"],
    subject.byStability.length > 0 && ["stability", "Most stable first"],
    subject.topics.some(isSeeded) && ["seeded", "Seeded first"],
  ];
  const search = h("input", {
    type: "search",
    placeholder: "Search by word",
    "aria-label": "Search topics",
    dir: "auto",
    maxlength: 200,
  });
  return h(
    "section.topics",
    null,
    h(
      "header",
      null,
      h("div", null, h("h2", null, "All topics"), found),
      h(
        "div.tools",
        null,
        subject.live && modelEdits(subject),
        bound(page, "q", search),
        bound(page, "sort", select({ "aria-label": "Order" }, sorts.filter(Boolean))),
      ),
    ),
    page.part(["q", "sort"], draw, "tall"),
  );
}

/** The topics that match, best first. The service also searches words further down than a card shows. */
export async function searchTopics(page, subject, q) {
  await new Promise((resolve) => setTimeout(resolve, TYPING_MS));
  if (q !== page.query.q) return [];
  const { items } = await subject.ask("topics", { q, words: 1 });
  return subject.topicsOf(items.map((topic) => topic.topic_id));
}

function topicCard(subject, topic, sparkline) {
  const words = topic.words
    .slice(0, 10)
    .map(({ word }) => word)
    .filter((word) => !topic.label.split(", ").includes(word));
  return h(
    "li",
    null,
    h(
      "a.topic-card",
      { href: subject.topicLink(topic.topic_id) },
      h("h3", { dir: "auto" }, topic.label),
      h("p.note", { dir: "auto" }, words.join(", ")),
      topic.example && h("p.example", { dir: "auto", title: topic.example }, topic.example),
      sparkline(topic),
      h(
        "p.foot",
        null,
        h("span", null, h("strong", null, percent(topic.share)), " of words"),
        backgroundBadge(topic),
        originBadges(topic),
        topic.members.length > 0 && h("span.badge", null, `${topic.members.length} merged`),
        topic.new && h("span.badge", { "data-status": "running" }, "New"),
        topic.peak && h("span", null, `Peak ${subject.peakName(topic)}`),
        topic.stability !== null && h("span", null, `Stability ${number(topic.stability, 2)}`),
      ),
    ),
  );
}
