// What a view shows when it has no answer yet, nothing to show, or a failure.

import { h } from "../lib/dom.js";

export function loading(text = "Loading…") {
  return h("div.state.loading", { role: "status" }, h("span.spinner"), text);
}

export function empty(heading, advice, ...actions) {
  return h("div.state", null, h("strong", null, heading), advice && h("p", null, advice), actions);
}

export function failure(error, retry) {
  // Anything but the service's own refusals and cancelled requests is a fault in the page.
  if (error.status === undefined && error.name !== "AbortError") reportError(error);
  return h(
    "div.state.failed",
    { role: "alert" },
    h("strong", null, error.title ?? "Something went wrong"),
    h("p", null, sentence(error.message)),
    retry && h("button", { type: "button", onclick: () => retry() }, "Try again"),
  );
}

/** The service's messages start in lower case. A setting's name at the start stays as it is spelt. */
function sentence(message) {
  return (message ?? "").replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
}

export function notice(...content) {
  return h("p.notice", { role: "note" }, content);
}

export function warnings(list) {
  return (list ?? []).map((warning) => notice(warning.detail));
}

let toastTimer;

/** A short message at the foot of the window, read out by screen readers. */
export function toast(text) {
  const element = document.querySelector(".toast");
  element.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.textContent = ""), 3000 + 50 * text.length);
}
