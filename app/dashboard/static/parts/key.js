// The reader's API key. It lives in this browser only, and never in an address.

import { h } from "../lib/dom.js";
import { field, openDialog } from "./controls.js";

const STORED_KEY = "nptot-key";

export const keyChanges = new EventTarget();

export function storedKey() {
  return sessionStorage.getItem(STORED_KEY) ?? localStorage.getItem(STORED_KEY);
}

export function forgetKey() {
  sessionStorage.removeItem(STORED_KEY);
  localStorage.removeItem(STORED_KEY);
  keyChanges.dispatchEvent(new Event("change"));
}

let asking = null;

/** True once a key has been entered. Requests refused at the same time share one question. */
export function askForKey(status) {
  asking ??= ask(status).finally(() => (asking = null));
  return asking;
}

async function ask(status) {
  let reason = "This service needs a key. Whoever runs it can give you one.";
  if (status === 403) reason = "Your key can only read. This needs a write key.";
  else if (storedKey()) reason = "That key was not accepted. Check it, or ask whoever runs this service.";
  // Only printable ASCII can be sent in a header.
  const input = h("input", { type: "password", required: true, pattern: "[ -~]+", autocomplete: "off" });
  const remember = h("input", { type: "checkbox" });
  const entered = await openDialog("Enter a key", "Continue", [
    h("p", null, reason),
    field("Key", input),
    h("label.check", null, remember, "Remember it in this browser after the tab closes"),
  ]);
  if (!entered) return false;
  forgetKey();
  (remember.checked ? localStorage : sessionStorage).setItem(STORED_KEY, input.value.trim());
  keyChanges.dispatchEvent(new Event("change"));
  return true;
}
