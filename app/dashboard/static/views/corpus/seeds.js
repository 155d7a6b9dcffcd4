// Seeds as they are typed into the fit form: a label, a colon and words, one topic to a line.

import { shortened } from "../../lib/format.js";
import { refusal } from "../../parts/states.js";

export const EXAMPLE = "Immigration: immigra*, border";
const BETWEEN_TOPICS = /\n|[;；](?=[^;；\n]*[:：=])/;

/** The service splits the words. A label that is given again adds its words. */
export function seedsOf(text) {
  const seeds = new Map();
  for (const line of text.split(BETWEEN_TOPICS).filter((each) => each.trim())) {
    // Cells pasted from a spreadsheet have tabs between them.
    const parts = (/[:：=]/.test(line) ? line : line.replace("\t", ":"))
      .replaceAll("\t", ",")
      .split(/[:：=]/);
    if (parts.length !== 2) {
      const cause = `"${shortened(line.trim(), 60)}" needs one colon, as in "${EXAMPLE}"`;
      throw refusal("That did not work", `seeds: ${cause}`);
    }
    const [label, words] = parts.map((part) => part.trim());
    seeds.set(label, [...(seeds.get(label) ?? []), words]);
  }
  return Object.fromEntries(seeds);
}

export function seedsText(seeds = {}) {
  return Object.entries(seeds)
    .map(([label, words]) => `${label}: ${words.join(", ")}`)
    .join("\n");
}
