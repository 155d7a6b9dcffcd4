// The documents behind a topic, an event or a search, or behind one point of its curve.

import { condition, conditionName } from "../../data/conditions.js";
import { fill, h, isolated, joined } from "../../lib/dom.js";
import { count, percent, shortened } from "../../lib/format.js";
import { card, meter, paged } from "../../parts/layout.js";
import { empty } from "../../parts/states.js";
import { NO_POINT } from "./chart-tools.js";
import { topicLink } from "./topic-link.js";

const PAGE_SIZE = 8;
const EXCERPT = 520;
const METADATA_SHOWN = 4;

export const WINDOW_NAMES = ["at", "until", "from", "to"];

/** The picked period if there is one, and otherwise the zoom. */
export function windowOf({ at, until, from, to }, axis) {
  if (at && until) return { from: at, to: axis.lastOf(until), name: axis.period(at, until) };
  return { from, to, name: from === to ? from : `${from ?? "The start"} to ${to ?? "the end"}` };
}

/** `asked` selects them, `described` says how, and their `words` are marked in `color`. */
export function documentsCard(page, subject, { asked, described, words, color }) {
  const look = { topicId: asked.topic_id, pattern: wordPattern(words), color };
  const draw = async (query) => {
    const { from, to, name } = windowOf(query, subject.axis);
    const group = query.group_by && query.at ? condition(query.group_by, query.group ?? "") : null;
    // Two values of one column would be alternatives, and the group is the narrower.
    const where = [group, !(group && query.where?.startsWith(`${query.group_by}:`)) && query.where].filter(
      Boolean,
    );
    const fetchPage = (cursor) =>
      subject.ask("documents", { ...asked, from, to, where, limit: PAGE_SIZE, cursor });
    const first = await fetchPage();
    const conditions = where.map((each) => isolated(conditionName(each, subject.model.columns)));
    const scope = joined([name && h("strong", null, name), ...conditions].filter(Boolean), " · ");
    const summary = h(
      "p.scope",
      { role: "status" },
      scope,
      scope.length > 0 && " · ",
      `${count(first.total, "document")} ${described}`,
    );
    if (!first.items.length)
      return [summary, empty("No such documents here", "Choose another time or filter.")];
    const articles = new Map();
    const list = (items) =>
      items.map((item) => articles.get(item) ?? articles.set(item, article(subject, item, look)).get(item));
    return [summary, paged(first, fetchPage, list, "Show more documents")];
  };
  const clear = h("button", { type: "button", onclick: () => page.set(NO_POINT) }, "Clear the point");
  page.watch(["at"], ({ at }) => (clear.hidden = !at));
  return card(
    "Documents",
    { tools: clear },
    page.part([...WINDOW_NAMES, "where", "group", "group_by"], draw, "tall"),
  );
}

function article(subject, item, { topicId, pattern, color }) {
  const { weight, topics = [] } = item;
  const large = topics
    .filter((each) => each.topic_id !== topicId && each.weight >= 0.1)
    .map((each) => each.topic_id);
  const others = large.length ? subject.topicsOf(large).slice(0, 2) : [];
  const metadata = Object.entries(item.metadata ?? {})
    .filter(([, value]) => (value ?? "") !== "" && typeof value !== "object")
    .slice(0, METADATA_SHOWN)
    // A name explains itself, but a bare number does not.
    .map(([name, value]) => [
      name,
      /^([\d.,-]+|true|false)$/.test(value) ? `${name}: ${value}` : String(value),
    ])
    .map(([name, text]) => h("bdi", { title: name }, shortened(text.slice(0, 200), 48)));
  const date = item.time === null ? "Undated" : subject.axis.period(item.time, item.time_end);
  return h(
    "article.document",
    null,
    h(
      "header",
      null,
      h(
        "p",
        null,
        h("strong", { title: `Document ${item.id}` }, date),
        h(
          "span.note",
          null,
          metadata.map((value) => [" · ", value]),
        ),
      ),
      topicId !== undefined &&
        h("p.weight", { title: "This topic's part of the document" }, meter(weight, color), percent(weight)),
    ),
    body(item.text ?? item.tokens?.join(" "), pattern, color),
    others.length > 0 &&
      h(
        "p.also",
        null,
        h("span.note", null, topicId === undefined ? "Topics" : "Also"),
        others.map((each) => topicLink(subject, each)),
      ),
  );
}

function body(text, pattern, color) {
  if (!text)
    return h(
      "p.note",
      null,
      "The text is not on this service: the model was imported, or its corpus deleted.",
    );
  const passage = h("p.passage", { dir: "auto", style: { "--color": color } });
  if (text.length <= 1.3 * EXCERPT) return fill(passage, highlighted(text, pattern));
  let whole = true;
  const toggle = () => {
    whole = !whole;
    fill(passage, highlighted(whole ? text : excerpt(text, pattern), pattern)).classList.toggle(
      "whole",
      whole,
    );
    button.textContent = whole ? "Show less" : "Read it all";
  };
  const button = h("button.link", { type: "button", onclick: toggle });
  toggle();
  return [passage, button];
}

/**
 * Matches any of the words, whole, except in scripts that are written without spaces. A last * is any ending.
 * A word in capitals, such as WHO, matches only so.
 */
function wordPattern(words) {
  const anyCase = (letter) => `(?:${letter}|${letter.toLowerCase()}|${letter.toUpperCase()})`;
  const alternatives = words
    .toSorted((a, b) => b.length - a.length)
    .map((word) => {
      const literal = word
        .replace(/[.*+?^${}()|[\]\\/]/g, "\\$&")
        .replace(/\p{LC}/gu, /\p{Ll}/u.test(word) ? anyCase : "$&")
        .replace(/[ _]/g, "[\\s_-]*")
        .replace(/\\\*$/, "[\\p{L}\\p{M}]*");
      const unspaced = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u.test(word);
      return unspaced ? literal : `(?<![\\p{L}\\p{M}])${literal}(?![\\p{L}\\p{M}])`;
    });
  return new RegExp(`(${alternatives.join("|") || "(?!)"})`, "gu");
}

function highlighted(text, pattern) {
  const marked = document.createDocumentFragment();
  text.split(pattern).forEach((piece, index) => marked.append(index % 2 ? h("mark", null, piece) : piece));
  return marked;
}

/** The stretch of a long text that holds most of the topic's words. */
function excerpt(text, pattern) {
  const hits = Array.from(text.matchAll(pattern), (match) => match.index);
  let best = { start: 0, size: 0 };
  let first = 0;
  hits.forEach((hit, last) => {
    while (hit - hits[first] > 0.75 * EXCERPT) first++;
    if (last - first + 1 > best.size) best = { start: hits[first], size: last - first + 1 };
  });
  const start = best.start < 120 ? 0 : Math.min(best.start - 60, text.length - EXCERPT);
  const piece = text.slice(start, start + EXCERPT);
  const opened = start ? `…${piece.replace(/^\S{0,20}\s/, "")}` : piece;
  return start + EXCERPT < text.length ? `${opened.replace(/\s\S{0,20}$/, "")}…` : opened;
}
