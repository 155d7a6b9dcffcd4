// Some words' mentions over time, their topics and their documents. A corpus has all but the topics.

import { distinctColor } from "../charts/colors.js";
import { sparklines } from "../charts/sparkline.js";
import { axisOf } from "../data/axis.js";
import { curvesOf } from "../data/curves.js";
import { link } from "../lib/address.js";
import { get, getFile } from "../lib/api.js";
import { h, isolated, joined } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { field, form } from "../parts/controls.js";
import { card, pageHeading } from "../parts/layout.js";
import { empty, notice, warnings } from "../parts/states.js";
import { ChartTools, NO_POINT } from "./model/chart-tools.js";
import { curveCard } from "./model/curve-card.js";
import { documentsCard } from "./model/documents.js";
import { topicLink } from "./model/topic-link.js";

const TOPICS_SHOWN = 8;
const COLOR = distinctColor(0);

export async function corpusSearchView(page, reference) {
  const corpus = await get(["corpora", reference], {}, page.signal);
  const subject = {
    name: corpus.name ?? corpus.id,
    model: { corpus_id: corpus.id, time_range: corpus.time_range },
    axis: axisOf(corpus.time_range, corpus.detected?.axis?.timezone),
    live: true,
    dated: (corpus.time_range?.first ?? null) !== null,
    ask: (question, query) => get(["corpora", corpus.id, question], query, page.signal),
  };
  const back = h("a", { href: link(["corpora", corpus.id]) }, "Corpus");
  return [pageHeading(isolated(subject.name), [back]), searchView(page, subject)];
}

export function searchView(page, subject) {
  page.title("Search", subject.name);
  const input = h("input.wide", { type: "search", name: "q", dir: "auto", required: true, maxlength: 200 });
  page.watch(["q"], ({ q }) => (input.value = q ?? ""));
  const hint = "Words or phrases, separated by commas. A * stands for any ending, as in immigra*.";
  const entry = form(field("Words", input, hint), h("button.primary", null, "Search"), () =>
    page.set({ ...NO_POINT, q: input.value.trim() }),
  );
  const draw = ({ q }) =>
    q ? results(page.until("q"), subject, q) : empty("Follow a word through time", "Type one above.");
  return [h("section.card.search", null, entry), page.part(["q"], draw, "stack")];
}

async function results(page, subject, q) {
  const { corpus_id: corpusId } = subject.model;
  const topics = subject.topics && topicsCard(page, subject, q);
  if (!corpusId)
    return [notice("This model's texts are not on this service, so only its topics are searched."), topics];
  const { terms, total, warnings: notices } = await subject.ask("documents", { q, limit: 1 });
  if (!total)
    return [warnings(notices), empty("No document has that", "Try another spelling, or a * for any ending.")];
  const words = terms.map(({ term }) => term.toLowerCase());
  const documents = documentsCard(page, subject, {
    asked: { q },
    described: "that mention it",
    words,
    color: COLOR,
  });
  const mentions = ["corpora", corpusId, "mentions"];
  const tools = new ChartTools(page, subject, `Mentions of ${q}`, (query) =>
    getFile(mentions, { ...query, format: "csv" }),
  );
  const counts = terms.map((each) => [
    h("strong", null, isolated(each.term)),
    `: ${count(each.n_documents, "document")}`,
  ]);
  return [
    warnings(notices),
    h("p.facts", null, joined(counts, " · ")),
    subject.dated &&
      curveCard(tools, {
        names: ["from", "to", "interval", "where", "group_by", "adjust_for"],
        asked: { q },
        fetchCurves: async (query) => curvesOf((await get(mentions, query, page.signal)).items, subject.axis),
        look: { name: q, color: COLOR, unit: "documents" },
        documents,
      }),
    topics ? h("div.with-side", null, documents, h("div.stack", null, topics)) : documents,
  ];
}

function topicsCard(page, subject, q) {
  const sparkline = sparklines(subject);
  const row = ({ topic_id: id, weak_match: weak }) => {
    const topic = subject.byId.get(id);
    return h(
      "li",
      null,
      h("div", null, topicLink(subject, topic), weak && h("span.note", null, "Uses it only now and then")),
      sparkline(topic),
    );
  };
  const draw = async () => {
    // The search of topics completes a word by itself.
    const { items } = await subject.ask("topics", { q: q.replaceAll("*", ""), words: 1 });
    return items.length
      ? h("ul.rows", null, items.slice(0, TOPICS_SHOWN).map(row))
      : h("p.note", null, "No topic has it among its words.");
  };
  return card("Topics", {}, page.part([], draw));
}
