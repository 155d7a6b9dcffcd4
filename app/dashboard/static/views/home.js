// The start page: add a file, and open what is already here.

import { axisOf } from "../data/axis.js";
import { link } from "../lib/address.js";
import { get } from "../lib/api.js";
import { h, isolated } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { card, paged, statusBadge, table } from "../parts/layout.js";
import { empty } from "../parts/states.js";
import { dropZone } from "./corpus/upload.js";

const PAGE_SIZE = 10;
const ADDED = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const DATES = { name: "Dates", cell: (item) => datesOf(item) };

const COLUMNS = {
  models: [
    { name: "Topics", numeric: true, cell: (model) => number(model.n_topics) },
    DATES,
    { name: "Kind", cell: (model) => model.settings.kind },
  ],
  corpora: [{ name: "Documents", numeric: true, cell: (corpus) => number(corpus.n_documents) }, DATES],
  comparisons: [{ name: "Models", numeric: true, cell: (comparison) => number(comparison.items.length) }],
};

export async function homeView(page) {
  page.title("Data and models");
  const [models, corpora, comparisons] = await Promise.all(
    Object.keys(COLUMNS).map((kind) => listing(page, kind)),
  );
  const advice = corpora ? "Open a corpus below and fit it." : "Drop a file above to make the first.";
  return [
    h(
      "div.welcome",
      null,
      h(
        "div",
        null,
        h("h1", null, "What your texts are about, and when each theme rose and fell"),
        h(
          "p",
          null,
          "Bring a file with a text and a date in each row. You can check how it was read before you fit it.",
        ),
      ),
      dropZone(page),
    ),
    card("Models", {}, models ?? empty("No models yet", advice)),
    corpora && card("Corpora", {}, corpora),
    comparisons && card("Comparisons", {}, comparisons),
  ];
}

/** A table of the newest models, corpora or comparisons, or null if there are none. */
export async function listing(page, kind, filter = {}) {
  const fetchPage = (cursor) => get([kind], { ...filter, limit: PAGE_SIZE, cursor }, page.signal);
  const first = await fetchPage();
  const columns = [
    {
      name: "Name",
      cell: (item) => h("a.name", { href: link([kind, item.id]) }, isolated(item.name ?? item.id)),
    },
    { name: "Status", cell: (item) => statusBadge(item.status) },
    ...COLUMNS[kind],
    { name: "Added", cell: (item) => ADDED.format(new Date(item.created_at)) },
  ];
  return first.items.length
    ? paged(first, fetchPage, (items) => table(`List of ${kind}`, columns, items))
    : null;
}

function datesOf({ time_range: range, timezone, detected }) {
  if ((range?.first ?? null) === null) return "–";
  return axisOf(range, timezone ?? detected?.axis?.timezone).range(range.first, range.last);
}
