// The service words its messages for programs. Here they lose their routes, and name the page's own fields.

import { h, joined } from "../lib/dom.js";

const ROUTE_IN_ADVICE = / with (GET|POST) \/v1\/[^\s,]+/g;
const ADVICE_FOR_PROGRAMS = /: [^:]*(\/v1\/|\/docs |curl |the header ')[^]*$/;
const GLOSS_OF_ORDER = /(?<=\b[dmy]{3}) \(\w+-first\)/g;
// Quoted text is the user's own, and is matched only so that it is passed over.
const QUOTE_OR_NAME = /((?<!\w)'[^']*'|"[^"]*"|\b[a-z_]+(?:\.\w+)*)/;
const BEFORE_A_SETTING = /\b(set|check|give|leave out) $/i;

/** A message as text, with a button for each setting that has a field inside `scope`. */
export function explained(message, scope) {
  const pieces = (message ?? "")
    .replace(ROUTE_IN_ADVICE, "")
    .replace(ADVICE_FOR_PROGRAMS, "")
    .replace(GLOSS_OF_ORDER, "")
    .split(QUOTE_OR_NAME);
  const controls = [...(scope?.querySelectorAll("input, select, textarea") ?? [])];
  let named;
  const parts = pieces.map((piece, index) => {
    if (index % 2 === 0 || /^['"]/.test(piece)) return piece;
    const before = pieces.slice(0, index).join("");
    const leads = /(^|; )$/.test(before) && pieces[index + 1].startsWith(":");
    const isSetting = /[_.]/.test(piece) || leads || BEFORE_A_SETTING.test(before);
    const control = isSetting && controls.find((each) => piece.split(".").includes(each.name));
    if (control) return pointer((named = control));
    const option =
      /\b(to|or) $/.test(before) && [...(named?.options ?? [])].find((each) => each.value === piece);
    return option ? `“${option.text.split(" (")[0]}”` : piece;
  });
  // The service's messages start in lower case.
  if (parts[0] === "" && /^[a-z]+$/.test(parts[1])) parts[1] = parts[1][0].toUpperCase() + parts[1].slice(1);
  return withoutRepeats(parts);
}

/** One mistake in a field is told once for each fit that it went into. */
function withoutRepeats(parts) {
  const clauses = [[]];
  for (const part of parts) {
    const [first, ...rest] = part.control ? [part] : part.split("; ");
    clauses.at(-1).push(first);
    clauses.push(...rest.map((start) => [start]));
  }
  const textOf = (clause) => clause.map((part) => part.textContent ?? part).join("");
  return joined([...new Map(clauses.map((clause) => [textOf(clause), clause])).values()], "; ").flat();
}

function pointer(control) {
  const label = control.closest("fieldset, .field")?.querySelector("legend, label");
  const button = h(
    "button.link.inline",
    { type: "button", onclick: () => pointAt(control) },
    `“${label?.textContent ?? control.ariaLabel}”`,
  );
  return Object.assign(button, { control });
}

function pointAt(control) {
  control.closest("details")?.setAttribute("open", "");
  control.focus();
}

/** Mark the fields that a refusal names, until they are changed. */
export function markFields(parts) {
  for (const { control } of parts.filter((part) => part.control)) {
    control.closest("details")?.setAttribute("open", "");
    control.ariaInvalid = "true";
    control.addEventListener("input", () => (control.ariaInvalid = null), { once: true });
  }
}
