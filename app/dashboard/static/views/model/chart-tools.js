// The controls around a chart of curves: window, interval, filter and downloads.

import { fill, h } from "../../lib/dom.js";
import { save } from "../../lib/download.js";
import { action, bound, field, select } from "../../parts/controls.js";

const INTERVALS = ["minute", "hour", "day", "week", "month", "quarter", "year", "decade"];
const NO_POINT = { at: null, until: null, group: null };

export function zoomHint() {
  return h("span.with-mouse", null, " Drag to zoom.");
}

export class ChartTools {
  constructor(page, subject, title) {
    Object.assign(this, { page, subject, title });
    this.zoom = (window) => page.set(window);
  }

  /** Make this chart, drawn from this query, the one that is downloaded. */
  adopt(chart, query) {
    Object.assign(this, { chart, query });
    return chart;
  }

  resetButton() {
    const reset = h(
      "button",
      { type: "button", onclick: () => this.page.set({ from: null, to: null }) },
      "Reset zoom",
    );
    this.page.watch(["from", "to"], ({ from, to }) => (reset.hidden = !from && !to));
    return reset;
  }

  downloadButtons() {
    const csv = async () => save(await this.subject.source.curvesFile(this.query), this.#filename("csv"));
    const image = () => this.chart.saveImage(this.title, this.#filename("png"));
    const button = (label, work) => action(label, () => this.chart?.isConnected && work());
    return h(
      "div.segmented",
      { role: "group", "aria-label": "Download" },
      this.subject.live && button("CSV", csv),
      button("Image", image),
    );
  }

  /** A report holds one interval and no metadata, so it has none of these. */
  fields({ splitting }) {
    const { page, subject } = this;
    if (!subject.live) return null;
    const { first, last } = subject.model.time_range;
    const end = (name, time) => {
      const span = subject.axis.position(last) - subject.axis.position(first);
      return bound(
        page,
        name,
        h("input", { placeholder: subject.axis.spell(subject.axis.position(time), span), size: 10 }),
      );
    };
    const interval = subject.axis.numeric
      ? h("input", { placeholder: "Automatic", size: 9, inputmode: "decimal" })
      : select({}, [
          ["", "Automatic"],
          ...INTERVALS.map((name) => [name, name[0].toUpperCase() + name.slice(1)]),
        ]);
    const columns = Object.keys(subject.model.columns ?? {});
    const split = () => bound(page, "group_by", select({}, [["", "Nothing"], ...columns]), NO_POINT);
    return h(
      "div.toolbar",
      null,
      field("From", end("from", first)),
      field("To", end("to", last)),
      field("Interval", bound(page, "interval", interval, NO_POINT)),
      columns.length > 0 && field("Only", bound(page, "where", this.#conditions())),
      columns.length > 0 && splitting && field("Split by", split()),
    );
  }

  #conditions() {
    const groups = Object.entries(this.subject.model.columns).map(([column, values]) => {
      const option = (value) => h("option", { value: `${column}:${value}` }, value);
      return h("optgroup", { label: column }, values.map(option));
    });
    const element = fill(h("select"), h("option", { value: "" }, "All documents"), groups);
    // A shared link may name a value that is not among those listed.
    const { where } = this.page.query;
    if (where && ![...element.options].some((option) => option.value === where))
      element.add(new Option(where));
    return element;
  }

  #filename(extension) {
    return `${this.title.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-").slice(0, 60)}.${extension}`;
  }
}
