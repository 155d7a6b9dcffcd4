// Back and Forward return to where the reader was. The browser cannot do it, since views are drawn later.

const positions = new Map();

export function startScrolling() {
  history.scrollRestoration = "manual";
  addEventListener("scroll", notePosition);
  // A scroll is reported a frame late, by when a click may have left this entry.
  addEventListener("click", notePosition, { capture: true });
}

export function notePosition() {
  if (!history.state) history.replaceState(Math.random(), "");
  positions.set(history.state, scrollY);
}

/** How far down the reader left this entry of the history. */
export function leftAt() {
  return positions.get(history.state) ?? 0;
}

/** Scroll there, and again as the view's parts arrive, until the reader takes over. */
export function scrollBack(top, element, signal) {
  const go = () => scrollTo({ top, behavior: "instant" });
  go();
  if (!top) return;
  const growth = new ResizeObserver(go);
  growth.observe(element);
  const stop = () => growth.disconnect();
  for (const name of ["wheel", "pointerdown", "keydown"])
    addEventListener(name, stop, { signal, passive: true });
  signal.addEventListener("abort", stop);
}
