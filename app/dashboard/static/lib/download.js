import { h } from "./dom.js";

export function save(blob, filename) {
  const address = URL.createObjectURL(blob);
  h("a", { href: address, download: filename }).click();
  // The browser reads the blob after the click returns.
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

/** Each part is cut short by itself, so that a long title cannot crowd out the filter after it. */
export function filename(parts, extension) {
  return `${parts.map((part) => part.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-").slice(0, 50)).join("-")}.${extension}`;
}
