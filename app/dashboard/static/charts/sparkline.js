// A topic's small curve. It is a bare SVG path, since hundreds may be on the page at once.

import { column, largest } from "../data/curves.js";
import { fill, svg } from "../lib/dom.js";
import { loadPlotly } from "./library.js";
import { bridges, corners } from "./outlines.js";

const BATCH = 50;

/** Gives a function from a topic to its sparkline. Curves are fetched together, once each, when first in sight. */
export function sparklines(subject) {
  const shares = new Map();
  const topicOf = new WeakMap();
  const sight = new IntersectionObserver(
    (entries) => {
      const seen = entries.filter((entry) => entry.isIntersecting).map((entry) => entry.target);
      const missing = [...new Set(seen.map((element) => topicOf.get(element)))].filter(
        (id) => !shares.has(id),
      );
      while (missing.length) fetchShares(missing.splice(0, BATCH));
      for (const element of seen) {
        sight.unobserve(element);
        shares.get(topicOf.get(element)).then((values) => values && fill(element, paths(values)));
      }
    },
    { rootMargin: "600px" },
  );

  function fetchShares(ids) {
    // The view's own chart goes first, and reports any failure: without its small curve a topic is still usable.
    const answer = loadPlotly()
      .then(() => subject.curves({ topic_id: ids }))
      .catch(() => ({ series: [] }));
    for (const id of ids) {
      const own = answer.then(({ series }) => series.find((each) => each.topic_id === id));
      shares.set(
        id,
        own.then((series) => series && column(series, "share")),
      );
    }
  }

  return (topic) => {
    if (!subject.dated) return null;
    const attributes = { viewBox: "0 0 100 30", preserveAspectRatio: "none", "aria-hidden": "true" };
    const element = svg("svg.sparkline", { ...attributes, style: { "--color": topic.color } });
    topicOf.set(element, topic.topic_id);
    sight.observe(element);
    return element;
  };
}

function paths(shares) {
  const top = largest(shares) || 1;
  const periods = shares.map((_, index) => ({ start: index, middle: index + 0.5, end: index + 1 }));
  const across = (x) => ((100 * x) / shares.length).toFixed(2);
  const pieces = [...corners(periods, shares), ...bridges(periods, shares)].map((run) => {
    const line = `M${run.map(([x, y]) => `${across(x)} ${(29 - (28 * y) / top).toFixed(2)}`).join("L")}`;
    return { line, area: `${line}V30H${across(run[0][0])}Z` };
  });
  return ["area", "line"].map((kind) =>
    svg(`path.${kind}`, { d: pieces.map((piece) => piece[kind]).join("") }),
  );
}
