// Answers about a model, from those stored in a report.

export async function readAnswers(element) {
  const bytes = Uint8Array.from(atob(element.textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

export function storedSource(answers) {
  const questions = {
    curves: (query) => ({ ...answers.curves, items: curveRows(answers, query) }),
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

    async ask([question, topicId], query = {}) {
      if (topicId !== undefined) return answers.topics.find((topic) => topic.topic_id === topicId);
      return questions[question]?.(query) ?? answers[question];
    },
  };
}

function curveRows(answers, { topic_id, top, from, to }) {
  const wanted = new Set(topic_id ?? answers.topics.slice(0, top).map((topic) => topic.topic_id));
  // The chart writes `from` and `to` as the beginnings of ISO times, or as numbers.
  const within = ({ time, time_end }) =>
    typeof time === "number"
      ? !(time_end <= Number(from)) && !(time > Number(to))
      : (!from || time_end > from) && (!to || time.slice(0, to.length) <= to);
  return answers.curves.items.filter((row) => wanted.has(row.topic_id) && within(row));
}
