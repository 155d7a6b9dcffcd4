// Cards, tables and other pieces that several views share.

import { fill, h, isolated, joined } from "../lib/dom.js";
import { action } from "./controls.js";

export function card(heading, { note, tools } = {}, ...content) {
  return h(
    "section.card",
    null,
    h(
      "header",
      null,
      h("div", null, h("h2", null, heading), note && h("p.note", null, note)),
      tools && h("div.tools", null, tools),
    ),
    content,
  );
}

export function pageHeading(title, facts, ...actions) {
  return h(
    "header.heading",
    null,
    h("div", null, h("h1", null, title), h("p.facts", null, joined(facts, " · "))),
    h("div.tools", null, actions),
  );
}

/** Headline figures: [value, name, explanation]. */
export function figures(items) {
  const figure = ([value, name, explanation]) =>
    h("div", null, h("dt", null, name), h("dd", null, value), explanation && h("dd.note", null, explanation));
  return h("dl.figures", null, items.filter(Boolean).map(figure));
}

/** [name, value] pairs; those without a value are left out. */
export function properties(pairs) {
  const rows = pairs.filter(([, value]) => (value ?? "") !== "");
  return h(
    "dl.properties",
    null,
    rows.map(([name, value]) => [h("dt", null, name), h("dd", null, value)]),
  );
}

/** `columns` are {name, cell(row), numeric}. */
export function table(label, columns, rows) {
  const align = (column) => ({ class: column.numeric && "numeric" });
  const headings = columns.map((column) => h("th", { scope: "col", ...align(column) }, column.name));
  const line = (row) =>
    h(
      "tr",
      null,
      columns.map((column) => h("td", align(column), column.cell(row))),
    );
  return h(
    "div.scrolls",
    { role: "region", "aria-label": label, tabindex: 0 },
    h("table", null, h("thead", null, h("tr", null, headings)), h("tbody", null, rows.map(line))),
  );
}

/** A list of the API, drawn by `draw(items)` and drawn again as the reader asks for further pages. */
export function paged(first, fetchPage, draw, moreLabel = "Show more") {
  const items = [...first.items];
  let cursor = first.next;
  const body = h("div", { tabindex: -1 }, draw(items));
  const more = action(moreLabel, async () => {
    const answer = await fetchPage(cursor);
    items.push(...answer.items);
    cursor = answer.next;
    fill(body, draw(items));
    if (cursor) return;
    body.focus({ preventScroll: true });
    more.remove();
  });
  return [body, cursor && h("p.centered", null, more)];
}

const STATUS_WORDS = { queued: "Waiting", running: "Running", succeeded: "Ready", failed: "Failed" };

export function statusBadge(status) {
  return h("span.badge", { "data-status": status }, STATUS_WORDS[status] ?? "Cancelled");
}

export function chips(words) {
  return h(
    "ul.chips",
    null,
    words.map((word) => h("li", null, isolated(word))),
  );
}

export function meter(fraction, color) {
  return h("span.meter", { style: { "--size": `${100 * fraction}%`, "--color": color } });
}

export function swatch(color) {
  return h("span.swatch", { style: { "--color": color } });
}
