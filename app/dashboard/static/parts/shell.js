// What surrounds every view.

import { h, svg } from "../lib/dom.js";
import { startTheme, toggleTheme } from "../lib/theme.js";

/** Fill the body, and return the element that views are drawn in. */
export function drawShell(...tools) {
  startTheme();
  const main = h("main", { tabindex: -1 });
  const logo = h("img", { src: document.querySelector("link[rel=icon]").href, alt: "" });
  const halfMoon = svg(
    "svg",
    { viewBox: "0 0 16 16", width: 16, height: 16, "aria-hidden": "true" },
    svg("circle", { cx: 8, cy: 8, r: 6.5, fill: "none", stroke: "currentColor", "stroke-width": 1.4 }),
    svg("path", { d: "M8 1.5a6.5 6.5 0 0 1 0 13z", fill: "currentColor" }),
  );
  const themeLabel = "Switch between light and dark";
  document.body.append(
    h("button.skip", { onclick: () => main.focus() }, "Skip to the content"),
    h(
      "header.bar",
      null,
      h("a.brand", { href: "#/" }, logo, "nptot"),
      h(
        "nav",
        { "aria-label": "Site" },
        tools,
        h("button.quiet", { "aria-label": themeLabel, title: themeLabel, onclick: toggleTheme }, halfMoon),
      ),
    ),
    main,
    h("div.tray"),
    h("div.toast", { role: "status" }),
  );
  return main;
}
