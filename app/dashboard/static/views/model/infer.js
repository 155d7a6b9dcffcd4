// The topics and likely date of a pasted text.

import { h } from "../../lib/dom.js";
import { percent } from "../../lib/format.js";
import { field, form } from "../../parts/controls.js";
import { card, meter } from "../../parts/layout.js";
import { empty, notice } from "../../parts/states.js";
import { topicLink } from "./topic-link.js";

const SHOWN = 8;
const LEAST_WEIGHT = 0.01;
// Browsers refuse addresses of a few megabytes.
const LONGEST_TEXT = 100_000;

export function inferView(page, subject) {
  page.title("Try a text", subject.name);
  const input = h("textarea", {
    name: "text",
    rows: 12,
    dir: "auto",
    required: true,
    maxlength: LONGEST_TEXT,
  });
  page.watch(["text"], ({ text }) => (input.value = text ?? ""));
  const hint = "The text is not stored on the service. It becomes part of this page's link.";
  const submit = () => page.set({ text: input.value.trim() });
  const entry = form(field("Text", input, hint), h("button.primary", null, "Find its topics"), submit);
  const draw = async ({ text }) => {
    if (!text)
      return empty("Nothing to show yet", "Paste a paragraph or more, in the language of the corpus.");
    const [answer] = (await subject.source.infer({ text })).items;
    if (!answer.topics.length) {
      return empty(
        "None of its words are known to this model",
        "Try a longer text, in the language of the corpus.",
      );
    }
    const row = ({ topic_id, weight }) => {
      const topic = subject.byId.get(topic_id);
      return h(
        "li",
        null,
        topicLink(subject, topic),
        meter(weight, topic.color),
        h("span.note", null, percent(weight)),
      );
    };
    return [
      answer.n_tokens < 5 && notice("Few of its words are known to this model, so this is a rough guess."),
      answer.estimated_time && likelyDate(subject, answer.estimated_time),
      h("h3", null, "Topics"),
      h(
        "ol.bars.wide",
        null,
        answer.topics
          .filter(({ topic_id }) => subject.byId.has(topic_id))
          .filter(({ weight }, rank) => rank === 0 || weight >= LEAST_WEIGHT)
          .slice(0, SHOWN)
          .map(row),
      ),
    ];
  };
  const result = page.part(["text"], draw);
  result.setAttribute("aria-live", "polite");
  return h(
    "div.halves",
    null,
    card("Paste a text", {}, entry),
    card("What the model makes of it", {}, result),
  );
}

function likelyDate({ axis, model }, { median, lower, upper }) {
  const { first, last } = model.time_range;
  const [start, end] = [axis.position(first), axis.position(last)];
  const place = (time) =>
    `${100 * Math.max(0, Math.min(1, (axis.position(time) - start) / (end - start || 1)))}%`;
  const style = { "--lower": place(lower), "--median": place(median), "--upper": place(upper) };
  return h(
    "div.likely",
    null,
    h("h3", null, "Likely date"),
    h("p.big", null, axis.moment(median)),
    h("p.note", null, `90% interval: ${axis.range(lower, upper)}, from its words alone`),
    h("div.span", { style }),
    h("p.foot", null, h("span", null, axis.moment(first)), h("span", null, axis.moment(last))),
  );
}
