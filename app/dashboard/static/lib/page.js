// One visit to a view: its query, the parts that follow the query, and a signal that ends its requests.

import { failure, loading } from "../parts/states.js";
import { queryString } from "./address.js";
import { fill, h } from "./dom.js";
import { notePosition } from "./scrolling.js";

export class Page {
  #controller = new AbortController();
  #watchers = [];
  #inner = [];

  constructor(path, query) {
    this.path = path;
    this.query = query;
    this.signal = this.#controller.signal;
  }

  close() {
    this.#controller.abort();
  }

  title(...parts) {
    if (!this.signal.aborted) document.title = [...parts, "nptot"].join(" · ");
  }

  /** The address of this view with some of its query changed. */
  link(changes) {
    return `#/${this.path}${queryString({ ...this.query, ...changes })}`;
  }

  /** Change the query. `replace` is for typing, which should not fill the history. */
  set(changes, { replace = false } = {}) {
    const address = this.link(changes);
    if (this.signal.aborted || address === this.link({})) return;
    if (replace) history.replaceState(history.state, "", address);
    else history.pushState(null, "", address);
    notePosition();
    const query = Object.entries({ ...this.query, ...changes }).filter(([, value]) => (value ?? "") !== "");
    this.follow(Object.fromEntries(query.map(([name, value]) => [name, String(value)])));
  }

  follow(query) {
    const before = this.query;
    this.query = query;
    for (const follow of this.#inner) follow(query);
    for (const { names, react } of this.#watchers) {
      if (names.some((name) => before[name] !== query[name])) react(query);
    }
  }

  /** Call `react` now, and whenever one of the named query values changes. */
  watch(names, react) {
    this.#watchers.push({ names, react });
    react(this.query);
  }

  /** This page for parts that are thrown away once this query value changes, and must then stop asking. */
  until(name) {
    const inner = new Page(this.path, this.query);
    const value = this.query[name];
    inner.set = (...change) => this.set(...change);
    this.signal.addEventListener("abort", () => inner.close(), { signal: inner.signal });
    this.#inner.push((query) =>
      query[name] === value && !inner.signal.aborted ? inner.follow(query) : inner.close(),
    );
    return inner;
  }

  /** A part that is drawn again when the named query values change, and shows its own waiting and failure. */
  part(names, draw, className = "part") {
    const element = h(`div.${className}`, null, loading());
    let latest = 0;
    const redraw = async () => {
      const turn = ++latest;
      element.setAttribute("aria-busy", "true");
      let content;
      try {
        content = await draw(this.query);
      } catch (error) {
        content = failure(error, redraw, element.closest("section"));
      }
      if (turn !== latest || this.signal.aborted) return;
      const focused = element.contains(document.activeElement) && document.activeElement.dataset.focus;
      fill(element, content).removeAttribute("aria-busy");
      if (focused)
        element.querySelector(`[data-focus="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
    };
    this.watch(names, redraw);
    return element;
  }
}
