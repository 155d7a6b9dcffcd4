// How a file was read, and the form that reads it another way.

import { link, replaceWith } from "../../lib/address.js";
import { get, remove } from "../../lib/api.js";
import { h, isolated, joined } from "../../lib/dom.js";
import { field, form, select } from "../../parts/controls.js";
import { card, properties } from "../../parts/layout.js";
import { fileOf, sendCorpus } from "./upload.js";

const AUTOMATIC = ["", "Find it for me"];
const DATE_ORDERS = [
  ["dmy", "Day first (31/01/2020)"],
  ["mdy", "Month first (01/31/2020)"],
  ["ymd", "Year first (2020/01/31)"],
];
const TIME_FORMATS = [
  ["year", "Years"],
  ["compact", "Digits, as 20200131"],
  ["epoch_seconds", "Seconds since 1970"],
  ["epoch_milliseconds", "Milliseconds since 1970"],
  ["spreadsheet", "Spreadsheet day numbers"],
  ["number", "Plain numbers, not dates"],
];
const SEPARATORS = { ",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars" };

export function readingCard(page, corpus) {
  const detected = corpus.detected ?? {};
  const names = (columns) =>
    columns?.length
      ? joined(
          columns.map((name) => h("code", null, isolated(name))),
          " ",
        )
      : null;
  const dateColumns = detected.time_columns?.length
    ? detected.time_columns
    : [detected.time_column].filter(Boolean);
  const textColumns = [...(detected.text_columns ?? []), detected.tokens_column].filter(Boolean);
  const used = [...textColumns, ...dateColumns, detected.id_column];
  const separator =
    detected.delimiter && `separated by ${SEPARATORS[detected.delimiter] ?? detected.delimiter}`;
  return card(
    "How the file was read",
    {},
    properties([
      ["Text", names(textColumns)],
      ["Date", names(dateColumns) ?? "None found"],
      ["Date order", Object.fromEntries(DATE_ORDERS)[detected.axis?.date_order]],
      ["Time zone", dateColumns.length && !detected.axis?.numeric ? detected.axis?.timezone : null],
      ["Id", names([detected.id_column].filter(Boolean)) ?? "Made from the content"],
      ["Kept as metadata", names(detected.columns?.filter((name) => !used.includes(name)))],
      [
        "Format",
        [detected.format, detected.compression, separator, detected.encoding].filter(Boolean).join(", "),
      ],
      ["Sheet", detected.sheet],
      ["Languages", detected.languages?.join(", ")],
    ]),
    h("details", null, h("summary", null, "Correct this"), correctionForm(page, corpus)),
  );
}

export function correctionForm(page, corpus) {
  const { columns = [], sheets = [], text_columns: textColumns = [] } = corpus.detected ?? {};
  const { options } = corpus;
  const typed = (name, attributes) => h("input", { name, value: options[name], ...attributes });
  const chosen = (name, choices, unset = AUTOMATIC) => {
    const given = options[name] ?? "";
    const known = given === "" || choices.some((choice) => [choice].flat()[0] === given);
    return select({ name }, [unset, ...choices, ...(known ? [] : [given])], given);
  };
  // After some refusals the columns are not known, and must be typed.
  const column = (name, extra = [], unset = AUTOMATIC) =>
    columns.length ? chosen(name, [...columns, ...extra], unset) : typed(name);
  const ticked = (options.text_column ?? textColumns).filter((name) => columns.includes(name));
  const tick = (name) => {
    const box = h("input", {
      type: "checkbox",
      name: "text_column",
      value: name,
      checked: ticked.includes(name),
    });
    return h("label.check", null, box, isolated(name));
  };
  const place = h("div");
  const fields = [
    !fileOf(corpus) &&
      field(
        "The file",
        h("input", { type: "file", name: "file", required: true }),
        "Choose it again: the service keeps what it read, not the file.",
      ),
    columns.length
      ? h("fieldset", null, h("legend", null, "Text columns"), h("div.checks", null, columns.map(tick)))
      : field("Text column", typed("text_column")),
    h(
      "div.fields",
      null,
      field("Date column", column("time_column", [["none", "There are no dates"]])),
      field("Order of day and month", chosen("date_order", DATE_ORDERS)),
      field("Dates written as numbers", chosen("time_format", TIME_FORMATS)),
      field("Time zone", typed("timezone", { placeholder: "UTC" })),
      field("Id column", column("id_column", [["none", "Make ids from the content"]])),
      field("Languages", typed("language", { placeholder: "Such as en,ar" })),
      field(
        "Paragraphs a document",
        typed("split_paragraphs", { type: "number", min: 1, placeholder: "Whole texts" }),
      ),
      field("Join a day's texts by", column("pool_by", [], ["", "Do not join"])),
      field("Encoding", typed("encoding", { placeholder: "Such as cp1252" })),
      field("Separator", typed("delimiter", { placeholder: "Such as ; or tab" })),
      field(
        "Sheet",
        sheets.length ? chosen("sheet", sheets) : typed("sheet", { placeholder: "Name or number" }),
      ),
    ),
    place,
  ];
  return form(fields, h("button.primary", null, "Read it again"), async (values) => {
    const { file = fileOf(corpus), ...query } = Object.fromEntries(values);
    const texts = values.getAll("text_column");
    // Columns that were only found are found afresh, since another sheet or separator has other columns.
    const asFound = !options.text_column && texts.toSorted().join() === textColumns.toSorted().join();
    const changed = { ...query, text_column: asFound ? null : texts, name: corpus.name };
    const reread = await sendCorpus(page, place, file, changed);
    // A failed reading holds nothing. A good one is given up only once its replacement has been read.
    if (corpus.status !== "succeeded") await remove(["corpora", corpus.id]);
    const replaced = corpus.status === "succeeded" ? corpus : superseded.get(corpus.id);
    if (replaced) superseded.set(reread.id, replaced);
    replaceWith(link(["corpora", reread.id]));
  });
}

const superseded = new Map();

/** Remove the reading that this corpus corrects, unless it has models or appended documents. */
export async function removeSuperseded(corpus) {
  const old = superseded.get(corpus.id);
  if (!superseded.delete(corpus.id) || old.version > 1) return;
  const models = await get(["models"], { corpus_id: old.id, limit: 1 });
  if (!models.items.length) await remove(["corpora", old.id]);
}
