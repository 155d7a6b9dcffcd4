// Light or dark: the system's choice until the reader makes one.

const STORED_THEME = "nptot-theme";
const system = matchMedia("(prefers-color-scheme: dark)");

const choices = storage();

export const themeChanges = new EventTarget();

export function startTheme() {
  system.addEventListener("change", apply);
  apply();
}

export function toggleTheme() {
  const wantsDark = document.documentElement.dataset.theme !== "dark";
  if (wantsDark === system.matches) delete choices[STORED_THEME];
  else choices[STORED_THEME] = wantsDark ? "dark" : "light";
  apply();
}

/** A report shown in a sandboxed frame, as notebooks show files, may not touch storage. */
function storage() {
  try {
    return localStorage;
  } catch {
    return {};
  }
}

function apply() {
  const systemTheme = system.matches ? "dark" : "light";
  document.documentElement.dataset.theme = choices[STORED_THEME] ?? systemTheme;
  themeChanges.dispatchEvent(new Event("change"));
}

/** The stylesheet's colours, for charts, which must carry their own into a downloaded image. */
export function themeColors() {
  const style = getComputedStyle(document.documentElement);
  const names = ["text", "muted", "line", "grid", "surface", "accent", "event", "warn", "font"];
  return Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]));
}
