// One event: its curve, its words, its topics, who told it and its documents.

import { distinctColor } from "../../charts/colors.js";
import { condition } from "../../data/conditions.js";
import { curvesOf } from "../../data/curves.js";
import { h, isolated, joined } from "../../lib/dom.js";
import { count, number, percent } from "../../lib/format.js";
import { card, chips, meter } from "../../parts/layout.js";
import { ChartTools } from "./chart-tools.js";
import { curveCard } from "./curve-card.js";
import { documentsCard } from "./documents.js";
import { eventFacts } from "./events.js";
import { topicLink } from "./topic-link.js";

const SAMPLED = 300;
const SOURCES_SHOWN = 10;
const COLOR = distinctColor(0);

export async function eventView(page, subject, eventId) {
  const { axis } = subject;
  const segments = ["events", Number(eventId)];
  const event = await subject.ask(segments);
  page.title(event.text, subject.name);
  const documents =
    subject.live &&
    documentsCard(page, subject, {
      asked: { event_id: event.event_id },
      described: "of this event, the most telling first",
      words: event.words,
      color: COLOR,
    });
  const curve = curveCard(new ChartTools(page, subject, event.text, null), {
    names: ["interval"],
    fetchCurves: async (query) =>
      curvesOf((query.interval ? await subject.ask(segments, query) : event).curve, axis),
    look: { name: event.text, color: COLOR },
    shaded: [event.time, event.timeEnd],
    documents,
  });
  const window = windowAround(axis, event);
  const facts = [
    ...eventFacts(axis, event),
    `${percent(event.share)} of words, against ${percent(event.baseline_share)} around it`,
  ];
  const side = [
    aboutCard(subject, event, window),
    subject.live && event.n_sources > 0 && sourcesCard(page, subject, event),
  ];
  return [
    h(
      "header.heading.topic",
      null,
      h("div", null, h("h2", null, isolated(event.text)), h("p.facts", null, joined(facts, " · "))),
      h("div.tools", null, h("a.button", { href: subject.link([], window) }, "What else happened then?")),
    ),
    curve,
    documents ? h("div.with-side", null, documents, h("div.stack", null, side)) : side,
  ];
}

/** The event's own dates as `from` and `to`. */
function windowAround(axis, event) {
  const [from, to] = [event.time, axis.lastOf(event.timeEnd)].map((time) => axis.position(time));
  return { from: axis.spell(from, to - from), to: axis.spell(Math.max(from, to), to - from) };
}

function aboutCard(subject, event, window) {
  const topics = subject.topicsOf(event.topic_ids).filter((topic) => !topic.background);
  // A topic opens on its whole curve, with the documents of the event's time.
  const point = subject.live ? { at: event.time, until: event.timeEnd } : window;
  return card(
    "What it was about",
    {},
    chips(event.words),
    topics.length > 0 &&
      h(
        "div",
        null,
        h("h3", null, "Topics"),
        h(
          "ul.rows",
          null,
          topics.map((topic) => h("li", null, h("div", null, topicLink(subject, topic, point)))),
        ),
      ),
  );
}

function sourcesCard(page, subject, event) {
  const all = h(
    "button.link",
    { type: "button", onclick: () => page.set({ where: null }) },
    "Show every source's documents",
  );
  page.watch(["where"], ({ where }) => (all.hidden = !where));
  const draw = async () => {
    const told = await leadingSources(subject, event);
    const row = ({ name, where, total }) => {
      const label = isolated(name);
      return h(
        "li",
        null,
        where ? h("button.link", { type: "button", onclick: () => page.set({ where }) }, label) : label,
        meter(total / told[0].total, COLOR),
        h("span.note", null, number(total)),
      );
    };
    const rest = event.n_sources - told.length;
    return [h("ol.bars", null, told.map(row)), rest > 0 && h("p.note", null, `And ${count(rest, "other")}.`)];
  };
  return card("Sources", { tools: all }, page.part([], draw));
}

/** The sources of an event's most telling documents, with how many documents each has in it. */
async function leadingSources(subject, { event_id }) {
  const [{ source_column: column }, sample] = await Promise.all([
    subject.ask("events", { top: 1 }),
    subject.ask("documents", { event_id, limit: SAMPLED }),
  ]);
  const counted = async ([name, own]) => {
    const where = column in subject.model.columns && condition(column, name);
    const isWhole = !sample.next || !where;
    return {
      name,
      where,
      total: isWhole ? own.length : (await subject.ask("documents", { event_id, where, limit: 1 })).total,
    };
  };
  const groups = [...Map.groupBy(sample.items, (item) => String(item.metadata[column] ?? "") || "(blank)")];
  groups.sort((a, b) => b[1].length - a[1].length);
  return (await Promise.all(groups.slice(0, SOURCES_SHOWN).map(counted))).sort((a, b) => b.total - a.total);
}
