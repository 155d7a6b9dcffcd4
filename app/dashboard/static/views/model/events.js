// Bursts that several topics share.

import { MOST_SERIES } from "../../charts/colors.js";
import { prominence } from "../../data/curves.js";
import { h } from "../../lib/dom.js";
import { card } from "../../parts/layout.js";
import { empty } from "../../parts/states.js";
import { topicLink } from "./topic-link.js";

const USUAL_EVENTS = 12;
const TOPICS_SHOWN = 2;
const asked = new WeakMap();

/** All events, numbered in time order among the sharpest, which come first. */
function rankedEvents(subject) {
  if (!asked.has(subject)) {
    const inTimeOrder = (events) =>
      events.sort((a, b) => subject.axis.position(a.peak) - subject.axis.position(b.peak));
    const ranked = subject.ask("events").then(({ items }) => {
      const rest = items
        .map((event) => ({ ...event, sharpness: sharpness(subject, event) }))
        .sort((a, b) => b.sharpness - a.sharpness);
      const sharpest = inTimeOrder(rest.splice(0, USUAL_EVENTS));
      return [...sharpest.map((event, index) => ({ ...event, number: index + 1 })), ...inTimeOrder(rest)];
    });
    asked.set(subject, ranked);
    ranked.catch(() => asked.delete(subject));
  }
  return asked.get(subject);
}

/** Not `strength`, which grows with an event's length and so puts every long era above every brief shock. */
function sharpness({ axis, model }, event) {
  const span = axis.position(model.time_range.last) - axis.position(model.time_range.first);
  const length = axis.position(event.timeEnd) - axis.position(event.time);
  return prominence(event.share, event.baseline_share) / Math.sqrt(length + span / 50);
}

export async function sharpestEvents(subject) {
  return (await rankedEvents(subject)).slice(0, USUAL_EVENTS);
}

export function eventsCard(page, subject) {
  const draw = async () => {
    const events = await rankedEvents(subject);
    if (!events.length)
      return empty("No events", "No topic's share rises sharply enough to stand out from chance.");
    const list = (items) =>
      h(
        "ol.events",
        null,
        items.map((event) => eventItem(subject, event)),
      );
    const others = events.slice(USUAL_EVENTS);
    return [
      list(events.slice(0, USUAL_EVENTS)),
      others.length > 0 &&
        h("details", null, h("summary", null, `Other events (${others.length})`), list(others)),
    ];
  };
  return card(
    "Events",
    { note: "The sharpest bursts in the share of one or more topics." },
    page.part([], draw),
  );
}

function eventItem(subject, event) {
  const { axis, model } = subject;
  const [start, end] = [axis.position(event.time), axis.position(event.timeEnd)];
  const margin = 3 * (end - start);
  const from = Math.max(start - margin, axis.position(model.time_range.first));
  const to = Math.min(end + margin, axis.position(model.time_range.last));
  const window = to > from ? { from: axis.spell(from, to - from), to: axis.spell(to, to - from) } : {};
  const href = subject.link(["compare"], { topics: event.topic_ids.slice(0, MOST_SERIES).join(), ...window });
  const topics = event.topic_ids.slice(0, TOPICS_SHOWN).map((id) => topicLink(subject, subject.byId.get(id)));
  return h(
    "li",
    null,
    event.number && h("span.number", null, event.number),
    h(
      "div",
      null,
      h("a.name", { href }, axis.stretch(event.time, event.timeEnd)),
      event.topic_ids.length > TOPICS_SHOWN && h("span.note", null, ` · ${event.topic_ids.length} topics`),
      topics,
    ),
  );
}
