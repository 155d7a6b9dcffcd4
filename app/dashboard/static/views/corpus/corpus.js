// A corpus: what was read and what was skipped, and the way on to a model.

import { axisOf } from "../../data/axis.js";
import { link } from "../../lib/address.js";
import { get, getFile } from "../../lib/api.js";
import { h, isolated } from "../../lib/dom.js";
import { save } from "../../lib/download.js";
import { count, number, shortened } from "../../lib/format.js";
import { show } from "../../lib/router.js";
import { action } from "../../parts/controls.js";
import { deleteButton } from "../../parts/deleting.js";
import { card, figures, paged, pageHeading, table } from "../../parts/layout.js";
import { isUnfinished, jobProgress } from "../../parts/progress.js";
import { empty, failure, warnings } from "../../parts/states.js";
import { listingCard } from "../listing.js";
import { appendZone } from "./appending.js";
import { fitCard } from "./fitting.js";
import { correctionForm, readingCard, settleSuperseded } from "./reading.js";

export async function corpusView(page, reference) {
  const corpus = await get(["corpora", reference], {}, page.signal);
  const name = corpus.name ?? corpus.id;
  page.title(name);
  const deleting = deleteButton(
    ["corpora", corpus.id],
    name,
    "Its texts will be removed; finished models stay, without them.",
  );
  const search =
    corpus.status === "succeeded" &&
    h("a.button.quiet", { href: link(["corpora", corpus.id, "search"]) }, "Search");
  const heading = pageHeading(isolated(name), ["Corpus"], search, deleting);
  if (isUnfinished(corpus))
    return [heading, jobProgress(page, corpus.job_id, "Reading the file", () => show())];
  if (corpus.status !== "succeeded") {
    const correction = correctionForm(page, corpus);
    const cause =
      corpus.status === "failed"
        ? failure(
            { status: 422, title: "The file could not be read", message: corpus.error },
            null,
            correction,
          )
        : empty("Reading was cancelled", "Read it again below, or delete it.");
    return [heading, cause, card("Say how to read it, or choose another file", {}, correction)];
  }
  const kept = await settleSuperseded(corpus);
  // The model may have been deleted since the link was made, and the form is then the usual one.
  const { like } = page.query;
  const earlier = like && (await get(["models", like], {}, page.signal).catch(() => null));
  const reading = readingCard(page, corpus);
  const axis = axisOf(corpus.time_range, corpus.detected.axis?.timezone);
  const { first = null, last, resolution } = corpus.time_range ?? {};
  const dates =
    first === null
      ? ["None", "Dates"]
      : [axis.range(first, last), "Dates", !axis.numeric && `to the ${resolution}`];
  return [
    heading,
    kept,
    warnings(corpus.warnings, reading),
    figures([
      [
        number(corpus.n_documents),
        "Documents",
        corpus.n_duplicates > 0 && `${count(corpus.n_duplicates, "repeated text")}`,
      ],
      dates,
      [number(corpus.n_tokens), "Words"],
      [number(corpus.n_undated), "Undated"],
      [number(corpus.n_skipped), "Skipped rows"],
    ]),
    h("div.halves", null, reading, fitCard(corpus, earlier || null)),
    listingCard(page, "Models of this corpus", "models", { filter: { corpus_id: corpus.id } }),
    corpus.n_skipped > 0 && skippedCard(page, corpus),
    card(
      "The first documents",
      {},
      page.part([], () => sample(page, corpus, axis)),
    ),
    card("Add documents", { note: "A model takes them in when you update it." }, appendZone(page, corpus.id)),
  ];
}

function skippedCard(page, corpus) {
  const segments = ["corpora", corpus.id, "skipped"];
  const fetchPage = (cursor) => get(segments, { limit: 10, cursor }, page.signal);
  const columns = [
    { name: "Row", numeric: true, cell: (skipped) => number(skipped.row) },
    { name: "Why it was left out", cell: (skipped) => h("span.prose", null, skipped.reason) },
  ];
  const rows = async () =>
    paged(await fetchPage(), fetchPage, (items) => table("Skipped rows", columns, items));
  const download = async () => save(await getFile(segments, { format: "csv", limit: 10_000 }), "skipped.csv");
  return card(
    "Skipped rows",
    { tools: corpus.n_skipped <= 10_000 && action("CSV", download) },
    page.part([], rows),
  );
}

async function sample(page, corpus, axis) {
  const { items } = await get(["corpora", corpus.id, "documents"], { limit: 5 }, page.signal);
  const text = (item) => shortened((item.text ?? item.tokens.join(" ")).slice(0, 600), 260);
  const columns = [
    {
      name: "Date",
      cell: (item) => (item.time === null ? "Undated" : axis.period(item.time, item.time_end)),
    },
    { name: "Text", cell: (item) => h("div.prose", { dir: "auto" }, text(item)) },
  ];
  return table("The first documents", columns, items);
}
