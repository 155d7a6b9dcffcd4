// Fields, buttons and dialogs.

import { fill, h } from "../lib/dom.js";
import { failure, toast } from "./states.js";

let nextId = 0;

export function field(label, control, hint) {
  control.id ||= `field-${nextId++}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h(
    "div.field",
    null,
    h("label", { for: control.id }, label),
    control,
    hint && h("small", { id: `${control.id}-hint` }, hint),
  );
}

/** `choices` are [value, label] pairs, or values that are their own labels. */
export function select(attributes, choices, chosen) {
  const options = choices.map((choice) => {
    const [value, label] = Array.isArray(choice) ? choice : [choice, choice];
    return h("option", { value, selected: value === chosen }, label);
  });
  return h("select", attributes, options);
}

/** Tie an input or a select to one value of the address. `alsoSet` holds the values that a change resets. */
export function bound(page, name, control, alsoSet = {}) {
  control.name ||= name;
  page.watch([name], (query) => {
    control.ariaInvalid = null;
    if (control.value.trim() !== (query[name] ?? "")) control.value = query[name] ?? "";
  });
  const live = control.type === "search";
  control.addEventListener(live ? "input" : "change", () =>
    page.set({ ...alsoSet, [name]: control.value.trim() }, { replace: live }),
  );
  return control;
}

/** A row of buttons, one pressed, tied to one value of the address. */
export function segmented(page, name, label, choices) {
  const buttons = choices.map(([value, text]) =>
    h("button", { type: "button", value, onclick: () => page.set({ [name]: value }) }, text),
  );
  page.watch([name], (query) => {
    for (const each of buttons) each.setAttribute("aria-pressed", each.value === (query[name] ?? ""));
  });
  return h("div.segmented", { role: "group", "aria-label": label }, buttons);
}

/** A button whose work may take a while or fail. */
export function action(label, work, kind = "plain") {
  const button = h(`button.${kind}`, { type: "button" }, label);
  button.addEventListener("click", () => whileBusy(button, work, (error) => toast(error.message)));
  return button;
}

/** A form that gives its values to `submit` and shows a refusal under its fields, which stay as typed. */
export function form(fields, buttons, submit) {
  const problem = h("div");
  const element = h("form", null, fields, problem, h("div.actions", null, buttons));
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    fill(problem);
    for (const control of element.elements) control.ariaInvalid = null;
    const work = () => submit(new FormData(element, event.submitter));
    whileBusy(element, work, (error) => fill(problem, failure(error, null, element)));
  });
  return element;
}

const entries = new Map();

/** Keep what is typed into a form, for when the reader comes back to it. */
export function remembered(key, element) {
  const typed = entries.get(key) ?? entries.set(key, new Map()).get(key);
  for (const [name, value] of typed) {
    const control = element.elements.namedItem(name);
    if (!control) continue;
    control.value = value;
    control.dispatchEvent(new Event("change"));
    control.closest("details")?.setAttribute("open", "");
  }
  element.addEventListener("input", ({ target }) => typed.set(target.name, target.value));
  return element;
}

// Not `disabled`, which would drop the keyboard's focus.
async function whileBusy(element, work, onFailure) {
  if (element.hasAttribute("aria-busy")) return;
  element.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (error) {
    if (error.name !== "AbortError") onFailure(error);
  } finally {
    element.removeAttribute("aria-busy");
  }
}

/** True if the reader confirms and `submit` succeeds, false if they cancel. */
export function openDialog(heading, confirmLabel, content, submit = () => {}) {
  const dialog = h("dialog", { "aria-label": heading });
  const buttons = [
    h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
    h("button.primary", null, confirmLabel),
  ];
  const confirm = async (values) => {
    await submit(values);
    dialog.close("confirmed");
  };
  document.body.append(fill(dialog, h("h2", null, heading), form(content, buttons, confirm)));
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "confirmed");
    }),
  );
}
