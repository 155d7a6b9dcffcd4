// The controls around a chart of curves: window, interval, filter and downloads.

import { condition, conditionName } from "../../data/conditions.js";
import { fill, h } from "../../lib/dom.js";
import { filename, save } from "../../lib/download.js";
import { action, bound, field, select } from "../../parts/controls.js";

const INTERVALS = ["minute", "hour", "day", "week", "month", "quarter", "year", "decade"];

/** Any other choice on a chart lets go of the picked point, which would otherwise override it. */
export const NO_POINT = { at: null, until: null, group: null };

export function zoomHint() {
  return h("span.with-mouse", null, " Drag to zoom.");
}

/** Those values of the address that are sent on to the API under the same names. */
export function only(query, names) {
  return Object.fromEntries(names.map((name) => [name, query[name]]));
}

/** In words, which documents an answer is of and how they were weighed. */
export function selectionOf({ where, group_by: groupBy, adjust_for: adjustFor }, columns) {
  return [
    where && `only ${conditionName(where, columns)}`,
    groupBy && `by ${groupBy}`,
    adjustFor && `adjusted for ${adjustFor}`,
  ].filter(Boolean);
}

export class ChartTools {
  /** `fetchCsv(query)` gives the rows behind the chart, if they are not a model's curves. */
  constructor(
    page,
    subject,
    title,
    fetchCsv = subject.live && ((query) => subject.source.csv("curves", query)),
  ) {
    Object.assign(this, { page, subject, title, fetchCsv });
    this.zoom = (window) => page.set({ ...NO_POINT, ...window });
  }

  /** Make this chart, drawn from this query, the one that is downloaded. */
  adopt(chart, query) {
    Object.assign(this, { chart, query });
    return chart;
  }

  resetButton() {
    const reset = h(
      "button",
      { type: "button", onclick: () => this.zoom({ from: null, to: null }) },
      "Reset zoom",
    );
    this.page.watch(["from", "to"], ({ from, to }) => (reset.hidden = !from && !to));
    return reset;
  }

  downloadButtons() {
    const csv = async () => save(await this.fetchCsv(this.query), this.#filename("csv"));
    const image = () => this.chart.saveImage(this.#names().join(" · "), this.#filename("png"));
    const button = (label, work) => action(label, () => this.chart?.isConnected && work());
    return h(
      "div.segmented",
      { role: "group", "aria-label": "Download" },
      this.fetchCsv && button("CSV", csv),
      button("Image", image),
    );
  }

  /** The fields for these values of the address. A report holds one interval and no metadata. */
  fields(names) {
    const { axis, live, model } = this.subject;
    const columns = Object.keys(model.columns ?? {});
    const { first, last } = model.time_range ?? {};
    const end = (time) => {
      const span = axis.position(last) - axis.position(first);
      return h("input", { placeholder: axis.spell(axis.position(time), span), size: 10 });
    };
    const anyColumn = () => columns.length > 0 && select({}, [["", "Nothing"], ...columns]);
    const controls = {
      from: ["From", () => end(first)],
      to: ["To", () => end(last)],
      interval: ["Interval", () => live && this.#intervals()],
      where: ["Only", () => columns.length > 0 && this.#conditions()],
      group_by: ["Split by", anyColumn],
      cluster_by: [
        "Independent units",
        () => select({}, [["", "Automatic"], ["documents", "Single documents"], ...columns]),
        "The documents of one speaker or outlet are alike, and so count as one piece of evidence",
      ],
      adjust_for: [
        "Adjust for",
        anyColumn,
        "Hold the mix of this column fixed, so that a source that joins or grows makes no trend",
      ],
    };
    const fields = names.map((name) => {
      const [label, make, title = ""] = controls[name];
      const control = make();
      return control && Object.assign(field(label, bound(this.page, name, control, NO_POINT)), { title });
    });
    return h("div.toolbar", null, fields);
  }

  #intervals() {
    if (this.subject.axis.numeric)
      return h("input", { placeholder: "Automatic", size: 9, inputmode: "decimal" });
    return select({}, [
      ["", "Automatic"],
      ...INTERVALS.map((name) => [name, name[0].toUpperCase() + name.slice(1)]),
    ]);
  }

  #conditions() {
    const groups = Object.entries(this.subject.model.columns).map(([column, values]) => {
      const option = (value) => h("option", { value: condition(column, value) }, value);
      return h("optgroup", { label: column }, values.map(option));
    });
    const element = fill(h("select"), h("option", { value: "" }, "All documents"), groups);
    // A shared link may name a value that is not among those listed.
    const { where } = this.page.query;
    if (where && ![...element.options].some((option) => option.value === where))
      element.add(new Option(where));
    return element;
  }

  #names() {
    return [this.title, ...selectionOf(this.query, this.subject.model.columns)];
  }

  #filename(extension) {
    return filename(this.#names(), extension);
  }
}
