// The one place that calls Plotly.

import { fill, h } from "../lib/dom.js";
import { save } from "../lib/download.js";
import { themeChanges, themeColors } from "../lib/theme.js";
import { failure } from "../parts/states.js";
import { loadPlotly } from "./library.js";

const CONFIG = { displayModeBar: false, doubleClick: false, showTips: false, showAxisDragHandles: false };
const IMAGE_WIDTH = 1200;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;

/** Plotly reads tags, entities and %{templates} in its strings. Every user's text passes through here. */
export function plainText(text) {
  const escaped = text.replace(/[&<>%$]/g, (character) => `&#${character.charCodeAt(0)};`);
  // These two marks do for SVG what <bdi> does for HTML.
  return RIGHT_TO_LEFT.test(text) ? `\u2068${escaped}\u2069` : escaped;
}

export function baseLayout(theme, { xaxis, yaxis, ...rest }) {
  const axis = { gridcolor: theme.grid, linecolor: theme.line, zeroline: false, fixedrange: true };
  return {
    font: { family: theme.font, size: 12, color: theme.muted },
    paper_bgcolor: theme.surface,
    plot_bgcolor: theme.surface,
    showlegend: false,
    hovermode: false,
    xaxis: { ...axis, showline: true, ticks: "outside", ticklen: 4, tickcolor: theme.line, ...xaxis },
    yaxis: { ...axis, ...yaxis },
    ...rest,
  };
}

/** A chart that follows its width and the theme, and frees itself when it leaves the page. */
class PlotElement extends HTMLElement {
  #canvas = h("div", { "aria-hidden": "true" });
  #sizes = new ResizeObserver(() => this.clientWidth !== this.drawn?.layout.width && this.#draw());
  #redraw = () => this.#draw();

  connectedCallback() {
    this.prepend(this.#canvas);
    this.#sizes.observe(this);
    themeChanges.addEventListener("change", this.#redraw);
  }

  disconnectedCallback() {
    this.#sizes.disconnect();
    themeChanges.removeEventListener("change", this.#redraw);
    window.Plotly?.purge(this.#canvas);
  }

  #figure(width) {
    const figure = this.figure(themeColors(), width);
    figure.layout.width = width;
    return figure;
  }

  async #draw() {
    let Plotly;
    try {
      Plotly = await loadPlotly();
    } catch (error) {
      return fill(
        this.#canvas,
        failure(error, () => fill(this.#canvas) && this.#draw()),
      );
    }
    if (!this.clientWidth) return;
    this.drawn = this.#figure(this.clientWidth);
    this.style.minHeight = `${this.drawn.layout.height}px`;
    await Plotly.react(this.#canvas, this.drawn.data, this.drawn.layout, CONFIG);
    if (!this.isConnected) return;
    this.#canvas.removeAllListeners("plotly_relayout");
    this.#canvas.on("plotly_relayout", (change) =>
      this.onRange?.(change["xaxis.range[0]"], change["xaxis.range[1]"]),
    );
    this.dispatchEvent(new Event("drawn"));
  }

  /** A picture stands alone, so it gains the title and the legend that the page shows as HTML. */
  async saveImage(title, filename) {
    const Plotly = await loadPlotly();
    const { data, layout } = this.#figure(IMAGE_WIDTH);
    const color = themeColors().text;
    for (const trace of data) trace.showlegend ??= false;
    const entries = data.filter((trace) => trace.showlegend).length;
    const showlegend = entries > 0;
    Object.assign(layout, {
      title: {
        text: plainText(title),
        x: 0.015,
        y: 1,
        yanchor: "top",
        pad: { t: 18 },
        font: { size: 17, color },
      },
      margin: {
        ...layout.margin,
        t: layout.margin.t + 52,
        l: layout.margin.l + 12,
        r: layout.margin.r + 12,
        autoexpand: showlegend,
      },
      height: layout.height + (showlegend ? 92 + 20 * Math.ceil(entries / 3) : 52),
      legend: { orientation: "h", y: -0.12, yanchor: "top", font: { color } },
      showlegend,
    });
    const size = { width: layout.width, height: layout.height, scale: 2 };
    const png = await Plotly.toImage({ data, layout }, { format: "png", imageDataOnly: true, ...size });
    save(
      new Blob([Uint8Array.from(atob(png), (byte) => byte.charCodeAt(0))], { type: "image/png" }),
      filename,
    );
  }
}

customElements.define("nptot-plot", PlotElement);

/** `figure(theme, width)` gives Plotly's {data, layout}. */
export function plot(label, figure) {
  return Object.assign(h("nptot-plot", { role: "img", "aria-label": label }), { figure });
}
