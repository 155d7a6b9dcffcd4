// The start page: add a file, and open what is already here.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { empty } from "../parts/states.js";
import { newFileZone } from "./corpus/upload.js";
import { listingCard } from "./listing.js";

export async function homeView(page) {
  page.title("Data and models");
  // A missing key or a lost connection is told once, and not by each list.
  await get(["access"], {}, page.signal);
  const whenEmpty = empty("No models yet", "Drop a file above, or open a corpus and fit it.");
  return [
    h(
      "div.welcome",
      null,
      h(
        "div",
        null,
        h("h1", null, "What your texts are about, and when each theme rose and fell"),
        h(
          "p",
          null,
          "Bring a file with a text and a date in each row. You can check how it was read before you fit it.",
        ),
      ),
      newFileZone(page),
    ),
    listingCard(page, "Models", "models", { whenEmpty }),
    listingCard(page, "Corpora", "corpora"),
    listingCard(page, "Comparisons", "comparisons"),
  ];
}
