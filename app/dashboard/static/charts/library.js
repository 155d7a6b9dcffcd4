// Loads Plotly. A report carries it inline.

import { h } from "../lib/dom.js";

let loading = null;

/** The library is large, so only views with a chart fetch it. */
export function loadPlotly() {
  loading ??= new Promise((resolve, reject) => {
    if (window.Plotly) return resolve(window.Plotly);
    const onerror = () => {
      loading = null;
      reject(
        Object.assign(new Error("The chart library did not load. Check your connection."), { status: 0 }),
      );
    };
    document.head.append(
      h("script", { src: "static/plotly.min.js", onload: () => resolve(window.Plotly), onerror }),
    );
  });
  return loading;
}
