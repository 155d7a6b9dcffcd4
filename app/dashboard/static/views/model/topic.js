// One topic: its curve, its words, the topics that peak with it and the documents behind it.

import { sparklines } from "../../charts/sparkline.js";
import { h, isolated, joined } from "../../lib/dom.js";
import { number, percent } from "../../lib/format.js";
import { card, chips, meter, swatch } from "../../parts/layout.js";
import { empty } from "../../parts/states.js";
import { ChartTools } from "./chart-tools.js";
import { curveCard } from "./curve-card.js";
import { documentsCard, windowOf, WINDOW_NAMES } from "./documents.js";
import { membersCard, topicEdits, unlistedTopic } from "./shaping.js";
import { backgroundBadge, isSeeded, originBadges, topicLink } from "./topic-link.js";
import { modelWarnings } from "./warnings.js";

const WORDS = 15;
const COMPANIONS = 5;
const RELATIONS = { meaning: "The same subject in another language", time: "Topics that share its peaks" };

export function topicView(page, subject, topicId) {
  const topic = subject.byId.get(Number(topicId));
  if (!topic) {
    page.title("No such topic", subject.name);
    return unlistedTopic(subject, Number(topicId));
  }
  page.title(topic.label, subject.name);
  const side = [
    isSeeded(topic) && seedsCard(subject, topic),
    wordsCard(page, subject, topic),
    membersCard(page, subject, topic),
    relatedCard(page, subject, topic),
  ];
  const documents =
    subject.live &&
    documentsCard(page, subject, {
      asked: { topic_id: topic.topic_id },
      described: "with this topic, strongest first",
      words: topic.words.map(({ word }) => word),
      color: topic.color,
    });
  return [
    topicHeading(subject, topic),
    topic.example &&
      h("blockquote.example", { dir: "auto", style: { "--color": topic.color } }, topic.example),
    isSeeded(topic) && modelWarnings(subject, (warning) => warning.detail.includes(`'${topic.label}'`)),
    subject.dated &&
      curveCard(new ChartTools(page, subject, topic.label), {
        names: ["from", "to", "interval", "where", "group_by", "adjust_for"],
        asked: { topic_id: [topic.topic_id] },
        fetchCurves: (query) => subject.curves(query),
        look: { name: topic.label, color: topic.color },
        documents,
      }),
    documents ? h("div.with-side", null, documents, h("div.stack", null, side)) : h("div.halves", null, side),
  ];
}

function topicHeading(subject, topic) {
  const peaks = topic.peaks.slice(0, 3);
  const facts = [
    `${percent(topic.share)} of all words`,
    peaks.length > 0 &&
      `highest: ${peaks.map((peak) => `${subject.peakName(topic, peak)} (${percent(peak.share)})`).join(", ")}`,
    topic.coherence !== null && `coherence ${number(topic.coherence, 2)}`,
    topic.stability !== null && `stability ${number(topic.stability, 2)}`,
  ];
  return h(
    "header.heading.topic",
    null,
    h(
      "div",
      null,
      h("h2", null, swatch(topic.color), isolated(topic.label), backgroundBadge(topic), originBadges(topic)),
      h("p.facts", null, joined(facts, " · ")),
    ),
    h(
      "div.tools",
      null,
      subject.live && topicEdits(subject, topic),
      subject.dated &&
        h("a.button", { href: subject.link(["compare"], { topics: topic.topic_id }) }, "Compare with…"),
    ),
  );
}

function seedsCard(subject, { seeds }) {
  const mentions = subject.link(["search"], { q: seeds.join(", ") });
  return card(
    "Seed words",
    { note: "It started from these, and learnt its other words from the texts." },
    chips(seeds),
    subject.live && subject.model.corpus_id && h("a", { href: mentions }, "See their own mentions"),
  );
}

function wordsCard(page, subject, topic) {
  const draw = async (query) => {
    const { from, to, name } = subject.live ? windowOf(query, subject.axis) : {};
    const answer = await subject.ask(["topics", topic.topic_id], { words: WORDS, from, to });
    const words = answer.words.slice(0, WORDS);
    if (!words.length) return empty("No words in this period", "Pick a point nearer to a peak.");
    const row = ({ word, weight }) =>
      h(
        "li",
        null,
        isolated(word),
        meter(weight / words[0].weight, topic.color),
        h("span.note", null, percent(weight)),
      );
    const distinctive = answer.distinctive_words.slice(0, 10);
    return [
      name && h("p.note", null, name),
      (query.where || query.group) &&
        h("p.note", null, "These are the words of all documents, whatever the filter."),
      h("ol.bars", null, words.map(row)),
      distinctive.length > 0 && [h("h3", null, "Most distinctive"), chips(distinctive)],
    ];
  };
  return card("Words", {}, page.part([...WINDOW_NAMES, "where", "group"], draw));
}

function relatedCard(page, subject, topic) {
  const sparkline = sparklines(subject);
  const row = (other) => h("li", null, h("div", null, topicLink(subject, other)), sparkline(other));
  const draw = async () => {
    const { related } = await subject.ask(["topics", topic.topic_id]);
    const groups = Object.entries(RELATIONS).flatMap(([relation, heading]) => {
      const ids = related.filter((each) => each.relation === relation).map((each) => each.topic_id);
      const others = subject.topicsOf(ids).slice(0, COMPANIONS);
      if (!others.length) return [];
      const topics = [topic, ...others].map((each) => each.topic_id).join();
      return [
        h("h3", null, heading),
        h("ul.rows", null, others.map(row)),
        subject.dated && h("a", { href: subject.link(["compare"], { topics }) }, "Compare them"),
      ];
    });
    return groups.length ? groups : h("p.note", null, "No other topic goes with this one.");
  };
  return card("Related topics", {}, page.part([], draw));
}
