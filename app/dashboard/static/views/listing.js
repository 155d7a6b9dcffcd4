// Tables of the newest models, corpora and comparisons. They refresh themselves while anything is under way.

import { axisOf } from "../data/axis.js";
import { link } from "../lib/address.js";
import { get } from "../lib/api.js";
import { fill, h, isolated, joined } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { action } from "../parts/controls.js";
import { card, statusBadge, table } from "../parts/layout.js";
import { isUnfinished } from "../parts/progress.js";
import { failure } from "../parts/states.js";
import { KINDS } from "./corpus/fitting.js";

const PAGE_SIZE = 10;
const FETCHED = 100;
const REFRESH_MS = { busy: 1500, idle: 15_000 };
const ADDED = { dateStyle: "medium", timeStyle: "medium" };
const DATES = { name: "Dates", cell: datesOf };
const CORPUS = {
  name: "Corpus",
  cell: (item) => (item.corpus ? nameLink("corpora", item.corpus, "a") : "–"),
};

const COLUMNS = {
  models: [
    { name: "Topics", numeric: true, cell: (model) => number(model.n_topics) },
    DATES,
    CORPUS,
    { name: "Made with", cell: recipeOf },
  ],
  corpora: [{ name: "Documents", numeric: true, cell: (corpus) => number(corpus.n_documents) }, DATES],
  comparisons: [
    { name: "Models", numeric: true, cell: (comparison) => number(comparison.items.length) },
    CORPUS,
  ],
};

/** The card stays hidden while it has no rows, unless there is something to say `whenEmpty`. */
export function listingCard(page, heading, kind, { filter = {}, whenEmpty } = {}) {
  const body = h("div", { tabindex: -1 });
  const element = Object.assign(card(heading, {}, body), { hidden: !whenEmpty });
  const corpora = new Map();
  const corpusOf = (id) =>
    corpora.get(id) ??
    corpora
      .set(
        id,
        get(["corpora", id], {}, page.signal).catch(() => null),
      )
      .get(id);
  let [wanted, shown, timer] = [PAGE_SIZE, null, null];
  const more = action("Show more", () => ((wanted += 2 * PAGE_SIZE), refresh()));

  async function refresh() {
    let pace = "idle";
    try {
      const found = await newest(page, kind, filter, wanted + 1);
      const items = found.slice(0, wanted);
      for (const item of items) item.corpus = item.corpus_id && (await corpusOf(item.corpus_id));
      if (items.some(isUnfinished)) pace = "busy";
      // Drawn only after a change, since drawing drops the keyboard's focus.
      const state = JSON.stringify(found);
      if (state !== shown) {
        shown = state;
        element.hidden = !items.length && !whenEmpty;
        fill(
          body,
          items.length ? rows(kind, items) : whenEmpty,
          found.length > wanted && h("p.centered", null, more),
        );
      }
    } catch (error) {
      if (page.signal.aborted) return;
      [shown, element.hidden] = [null, false];
      fill(body, failure(error, refresh));
      if (error.status === 401) return;
    }
    clearTimeout(timer);
    timer = setTimeout(() => page.signal.aborted || refresh(), REFRESH_MS[pace]);
  }

  refresh();
  return element;
}

/** A comparison's models are left to its own page. */
async function newest(page, kind, filter, wanted) {
  const items = [];
  let cursor;
  do {
    const answer = await get(
      [kind],
      { ...filter, limit: kind === "models" ? FETCHED : wanted, cursor },
      page.signal,
    );
    items.push(...answer.items.filter((item) => !item.comparison_id));
    cursor = answer.next;
  } while (cursor && items.length < wanted);
  return items.slice(0, wanted);
}

function rows(kind, items) {
  const isSuperseded = (item) => {
    const current = items.find((other) => other.name === item.name && other.status === "succeeded");
    return kind === "models" && item.name && item.status === "succeeded" && current !== item;
  };
  const name = (item) => [
    nameLink(kind, item),
    isSuperseded(item) && [" ", h("span.badge", null, "Earlier")],
  ];
  const columns = [
    { name: "Name", cell: name },
    { name: "Status", cell: (item) => statusBadge(item.status) },
    ...COLUMNS[kind],
    { name: "Added", cell: (item) => new Date(item.created_at).toLocaleString("en-GB", ADDED) },
  ];
  return table(`List of ${kind}`, columns.map(forgiving), items);
}

/** One row that cannot be shown in full must leave the others, and its own link, within reach. */
function forgiving(column) {
  const cell = (item) => {
    try {
      return column.cell(item);
    } catch {
      return "?";
    }
  };
  return { ...column, cell };
}

function nameLink(kind, item, tag = "a.name") {
  const name = item.name ?? (kind === "comparisons" ? comparedKinds(item) : item.id);
  return h(tag, { href: link([kind, item.id]), title: item.id }, isolated(name));
}

export function comparedKinds(comparison) {
  return [...new Set(comparison.items.map((item) => KINDS[item.kind]))].join(", ");
}

function recipeOf({ settings, meaning, corpus_version: version }) {
  const stopWords = settings.vocabulary?.stop_words?.length;
  const seeded = Object.keys(settings.seeds ?? {}).length;
  const facts = [
    KINDS[settings.kind],
    settings.detail !== "normal" && settings.detail,
    meaning && "meaning",
    seeded > 0 && `${seeded} seeded`,
    settings.chains > 1 && `${settings.chains} chains`,
    stopWords > 0 && `${stopWords} left out`,
    settings.seed > 0 && `random seed ${settings.seed}`,
    version > 1 && `corpus version ${version}`,
  ];
  return joined(facts, ", ");
}

function datesOf({ time_range: range, timezone, detected }) {
  if ((range?.first ?? null) === null) return "–";
  return axisOf(range, timezone ?? detected?.axis?.timezone).range(range.first, range.last);
}
