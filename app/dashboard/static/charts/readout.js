// What a chart says about one point.

import { h, isolated } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { swatch } from "../parts/layout.js";

const SUPPORT = { gap: "No documents near this time", outside: "Outside the corpus's dates" };

export function pointReadout(axis, { name, color }, row, invitation) {
  return [
    h("p.note", null, axis.period(row.time, row.time_end), row.partial && " (part)"),
    h("p.named", null, swatch(color), h("strong", null, isolated(name))),
    h(
      "p",
      null,
      h("strong", null, percent(row.share)),
      ` of words (${percent(row.lower)} – ${percent(row.upper)})`,
    ),
    row.observed !== null &&
      h("p", null, `${percent(row.observed)} observed in ${count(row.n_documents, "document")}`),
    row.observed === null && h("p", null, SUPPORT[row.support] ?? "No documents in this period"),
    invitation && h("p.note", null, invitation),
  ];
}

/** About the event whose peak is nearest, if one is within reach. */
export function eventReadout(axis, events, position, reach) {
  const distance = (event) => Math.abs(axis.position(event.peak) - position);
  const [event] = events.filter((each) => distance(each) < reach).sort((a, b) => distance(a) - distance(b));
  if (!event) return null;
  return [
    h("p.note", null, `Event ${event.number} · ${axis.stretch(event.time, event.timeEnd)}`),
    event.tags.slice(0, 3).map((label) => h("p", null, isolated(label))),
    h(
      "p",
      null,
      h("strong", null, percent(event.share)),
      ` of words, against ${percent(event.baseline_share)} around it`,
    ),
  ];
}
