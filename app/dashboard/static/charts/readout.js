// What a chart says about one point.

import { hasData } from "../data/curves.js";
import { h, isolated } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { swatch } from "../parts/layout.js";

export function pointReadout(axis, { name, color, unit = "words" }, row, invitation) {
  const heading = [
    h("p.note", null, axis.period(row.time, row.time_end), row.partial && " (part)"),
    h("p.named", null, swatch(color), h("strong", null, isolated(name))),
  ];
  if (!hasData(row)) return [heading, h("p", null, "No documents in this period")];
  return [
    heading,
    h(
      "p",
      null,
      h("strong", null, percent(row.share)),
      ` of ${unit} (${percent(row.lower)} – ${percent(row.upper)})`,
    ),
    row.observed !== null &&
      h("p", null, `${percent(row.observed)} observed in ${count(row.n_documents, "document")}`),
    invitation && h("p.note", null, invitation),
  ];
}

export function eventReadout(axis, event) {
  return [
    h("p.note", null, `Event ${event.number} · ${axis.stretch(event.time, event.timeEnd)}`),
    h("p", null, h("strong", null, isolated(event.text))),
    h("p", null, count(event.n_documents, "document")),
    h("p.note", null, "Click to open"),
  ];
}
