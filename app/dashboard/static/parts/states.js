// What a view shows when it has no answer yet, nothing to show, or a failure.

import { h } from "../lib/dom.js";
import { explained, markFields } from "./messages.js";

// Asking the same again would be refused again.
const REFUSED = [400, 422];

export function loading(text = "Loading…") {
  return h("div.state.loading", { role: "status" }, h("span.spinner"), text);
}

export function empty(heading, advice, ...actions) {
  return h("div.state", null, h("strong", null, heading), advice && h("p", null, advice), actions);
}

/** An error for `failure` to show, when the page itself turns something down. */
export function refusal(title, message) {
  return Object.assign(new Error(message), { status: 400, title });
}

/** `scope` holds the fields that the message may name. */
export function failure(error, retry, scope) {
  // Anything but the service's own refusals and cancelled requests is a fault in the page.
  if (error.status === undefined && error.name !== "AbortError") reportError(error);
  const message = explained(error.message, scope);
  markFields(message);
  return h(
    "div.state.failed",
    { role: "alert" },
    h("strong", null, error.title ?? "Something went wrong"),
    h("p", null, message),
    retry &&
      !REFUSED.includes(error.status) &&
      h("button", { type: "button", onclick: () => retry() }, "Try again"),
  );
}

export function notice(...content) {
  return h("p.notice", { role: "note" }, content);
}

export function warnings(list, scope) {
  return (list ?? []).map((warning) => notice(explained(warning.detail, scope)));
}

let toastTimer;

/** A short message at the foot of the window, read out by screen readers. */
export function toast(text) {
  const element = document.querySelector(".toast");
  element.textContent = explained(text).join("");
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.textContent = ""), 3000 + 50 * text.length);
}
