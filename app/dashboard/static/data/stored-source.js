// Answers about a model, from those stored in a report.

import { refusal } from "../parts/states.js";
import { contribution } from "./curves.js";

export async function readAnswers(element) {
  const bytes = Uint8Array.from(atob(element.textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

export function storedSource(answers) {
  const questions = {
    curves: (query) => ({ ...answers.curves, items: curveRows(answers, query) }),
    events: ({ top, ...window }) => {
      const items = answers.events.items.filter((event) => overlaps(event.time, event.timeEnd, window));
      return { ...answers.events, items: items.slice(0, top) };
    },
    topics: ({ q = "" }) => {
      const matches = (text) => text.toLowerCase().includes(q.toLowerCase());
      const items = answers.topics.filter((topic) =>
        [topic.label, ...topic.words.map((w) => w.word)].some(matches),
      );
      return { items };
    },
  };
  return {
    live: false,

    async ask([question, id], query = {}) {
      if (id !== undefined) return one(answers, question, id);
      return questions[question]?.(query) ?? answers[question];
    },
  };
}

function one({ topics, events }, question, id) {
  const found =
    question === "topics"
      ? topics.find((topic) => topic.topic_id === id)
      : events?.items.find((event) => event.event_id === id);
  if (found) return found;
  throw refusal("Not found", "The link may be from another report.");
}

/** The chart writes `from` and `to` as the beginnings of ISO times, or as numbers. */
function overlaps(start, end, { from, to }) {
  return typeof start === "number"
    ? !(end <= Number(from)) && !(start > Number(to))
    : (!from || end > from.padEnd(20, "0000-01-01T00:00:00Z".slice(from.length))) &&
        (!to || start.slice(0, to.length) <= to);
}

function curveRows(answers, { topic_id: ids, top, ...window }) {
  const rows = answers.curves.items.filter(
    (row) => row.topic_id !== null && overlaps(row.time, row.time_end, window),
  );
  const size = (own) => contribution({ rows: own });
  const largest = () =>
    [...Map.groupBy(rows, (row) => row.topic_id)]
      .sort((a, b) => size(b[1]) - size(a[1]))
      .slice(0, top)
      .map(([id]) => id);
  const wanted = new Set(ids ?? largest());
  return rows.filter((row) => wanted.has(row.topic_id));
}
