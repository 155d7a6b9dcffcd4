// How a file was read, and the form that reads it another way.

import { link, replaceWith } from "../../lib/address.js";
import { get, remove } from "../../lib/api.js";
import { h, isolated, joined } from "../../lib/dom.js";
import { field, form, select } from "../../parts/controls.js";
import { card, properties } from "../../parts/layout.js";
import { notice } from "../../parts/states.js";
import { fileOf, nameOf, sendCorpus } from "./upload.js";

const AUTOMATIC = ["", "Find it for me"];
const DATE_ORDERS = [
  ["dmy", "Day first (31/01/2020)"],
  ["mdy", "Month first (01/31/2020)"],
  ["ymd", "Year first (2020/01/31)"],
];
const CALENDARS = [
  ["gregorian", "Gregorian"],
  ["buddhist", "Buddhist (Thai)"],
  ["persian", "Persian"],
];
const TIME_FORMATS = [
  ["year", "Years"],
  ["compact", "Digits, as 20200131"],
  ["%d%m%y", "Day, month, year (310120)"],
  ["%m%d%y", "Month, day, year (013120)"],
  ["%y%m%d", "Year, month, day (200131)"],
  ["%d%m%Y", "Day, month, year (31012020)"],
  ["%m%d%Y", "Month, day, year (01312020)"],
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
      ["Calendar", Object.fromEntries(CALENDARS)[detected.axis?.calendar]],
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
  const held = fileOf(corpus);
  const fields = [
    field(
      "The file",
      h("input", { type: "file", name: "file", required: !held }),
      held
        ? ["Leave this empty to read ", isolated(held.name), " again, unless you have changed it."]
        : "Choose it again: the service keeps what it read, not the file.",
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
      field("Calendar", chosen("calendar", CALENDARS)),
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
    const { file: picked, ...query } = Object.fromEntries(values);
    const file = picked.name ? picked : held;
    const texts = values.getAll("text_column");
    // Columns that were only found are found afresh, since another sheet or separator has other columns.
    const asFound = !options.text_column && texts.toSorted().join() === textColumns.toSorted().join();
    const changed = {
      ...query,
      text_column: asFound ? null : texts,
      name: file === held ? corpus.name : nameOf(file),
    };
    const reread = await sendCorpus(page, place, file, changed);
    // A failed reading holds nothing. A good one is given up only once its replacement has been read.
    if (corpus.status !== "succeeded") await remove(["corpora", corpus.id]);
    const earlier = corpus.status === "succeeded" ? { corpus, file: held } : superseded.get(corpus.id);
    if (earlier) superseded.set(reread.id, earlier);
    if (!page.signal.aborted) replaceWith(link(["corpora", reread.id]));
  });
}

const superseded = new Map();

/** Remove the reading that this corpus corrects, if nothing is lost by that. Otherwise say that it stays. */
export async function settleSuperseded(corpus) {
  const earlier = superseded.get(corpus.id);
  if (!superseded.delete(corpus.id)) return null;
  const segments = ["corpora", earlier.corpus.id];
  const isSpare = async () =>
    (await get(segments)).version === 1 &&
    !(await get(["models"], { corpus_id: earlier.corpus.id, limit: 1 })).items.length;
  // A file that was chosen anew may hold other documents, whatever its name.
  if (earlier.file === fileOf(corpus) && (await isSpare())) return remove(segments);
  return notice(
    h("a", { href: link(segments) }, "The earlier corpus"),
    " is kept too. You can delete it on its page.",
  );
}
