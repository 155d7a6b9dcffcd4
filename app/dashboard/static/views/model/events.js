// The strongest stories: of the whole corpus, or of the period chosen on the overview.

import { h, isolated, joined } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { card } from "../../parts/layout.js";
import { empty } from "../../parts/states.js";
import { only } from "./chart-tools.js";
import { windowOf } from "./documents.js";

const NAMES = ["from", "to", "where"];
const NUMBERED = 10;
const LISTED = 60;

/** Gives a function from the address to its events, which the chart and the list share. */
export function eventRanking(subject) {
  let latest = {};
  const rank = ({ items, note, source_column: sourceColumn }) => {
    const events = items.map((event) => ({ ...event, href: subject.eventLink(event.event_id) }));
    const leading = events.filter((event) => !event.recurring).slice(0, NUMBERED);
    leading.forEach((event, index) => (event.number = index + 1));
    return { leading, others: events.filter((event) => !event.number), note, sourceColumn };
  };
  return (address) => {
    const query = { ...only(address, NAMES), top: LISTED };
    const key = JSON.stringify(query);
    if (latest.key !== key) {
      latest = { key, answer: subject.ask("events", query).then(rank) };
      latest.answer.catch(() => (latest = {}));
    }
    return latest.answer;
  };
}

export function eventsCard(page, subject, ranking) {
  const list = (events) =>
    h(
      "ol.events",
      null,
      events.map((event) => eventItem(subject, event)),
    );
  const draw = async (address) => {
    const { leading, others, note } = await ranking(address);
    const { name } = windowOf(only(address, NAMES), subject.axis);
    const scope = h(
      "p.note",
      null,
      name ? `What happened then: ${name}` : "Strongest first. Choose a period to see what happened then.",
    );
    if (!leading.length && !others.length)
      return [scope, empty("No events", "No story stands out from chance.")];
    return [
      scope,
      list(leading),
      others.length > 0 &&
        h("details", { open: !leading.length }, h("summary", null, `${others.length} more`), list(others)),
      note && h("p.note", null, note),
    ];
  };
  return card("Events", {}, page.part(NAMES, draw));
}

export function eventFacts(axis, event) {
  return [
    axis.stretch(event.time, event.timeEnd),
    count(event.n_documents, "document"),
    event.n_sources > 0 && count(event.n_sources, "source"),
    event.recurring && "recurring",
  ];
}

function eventItem(subject, event) {
  const facts = eventFacts(subject.axis, { ...event, n_sources: null });
  return h(
    "li",
    null,
    event.number && h("span.number", null, event.number),
    h(
      "div",
      null,
      h("a.name", { href: event.href }, isolated(event.text)),
      h("p.note", null, joined(facts, " · ")),
    ),
  );
}
