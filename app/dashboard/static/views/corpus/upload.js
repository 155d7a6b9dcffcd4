// Sends files, and keeps the last one so that its reading can be corrected without choosing it again.

import { link } from "../../lib/address.js";
import { upload } from "../../lib/api.js";
import { fill, h, svg } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { progressPanel } from "../../parts/progress.js";
import { failure } from "../../parts/states.js";

const MODEL_FILE = /\.nptot$/i;

let lastSent = {};

export function fileOf(corpus) {
  return lastSent.corpusId === corpus.id ? lastSent.file : null;
}

/** Send a file, showing progress and a cancel button in `place`. */
export async function send(page, place, segments, file, query) {
  const cancelling = new AbortController();
  const panel = progressPanel("Sending the file", () => cancelling.abort());
  fill(place, panel.element);
  try {
    return await upload(segments, file, query, {
      signal: AbortSignal.any([page.signal, cancelling.signal]),
      onProgress: (fraction) => panel.update(fraction, `${number(100 * fraction)}% of ${size(file.size)}`),
    });
  } finally {
    fill(place);
  }
}

export async function sendCorpus(page, place, file, options) {
  const corpus = await send(page, place, ["corpora"], file, options);
  lastSent = { corpusId: corpus.id, file };
  return corpus;
}

export function dropZone(page) {
  const place = h("div");
  const input = h("input.unseen", { type: "file", onchange: () => take(input.files) });
  const arrow = svg(
    "svg",
    { viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: "M12 16V4m-5 5 5-5 5 5M4 15v5h16v-5" }),
  );
  const zone = h(
    "label.drop",
    {
      ondragover: () => zone.classList.add("over"),
      ondragleave: () => zone.classList.remove("over"),
      ondrop: (event) => (event.preventDefault(), take(event.dataTransfer.files)),
    },
    input,
    arrow,
    h("strong", null, "Drop a file here, or choose one"),
    h(
      "span.note",
      null,
      "CSV, TSV, JSON, JSON Lines, Excel, Parquet, gzip, a zip of text files, or a saved .nptot model",
    ),
  );

  async function take([file, ...others]) {
    zone.classList.remove("over");
    if (!file) return;
    if (others.length) {
      const message = "Drop one table, or put the text files in one zip.";
      return fill(place, failure({ status: 400, title: "One file at a time", message }));
    }
    zone.hidden = true;
    try {
      const query = { name: nameOf(file) };
      location.hash = MODEL_FILE.test(file.name)
        ? link(["models", (await send(page, place, ["models", "import"], file, query)).id])
        : link(["corpora", (await sendCorpus(page, place, file, query)).id]);
    } catch (error) {
      if (error.name !== "AbortError") fill(place, failure(error));
      zone.hidden = false;
      input.value = "";
    }
  }

  return h("div", null, zone, place);
}

function nameOf(file) {
  return [...file.name.replace(/(\.\w+)?(\.gz)?$/i, "")].slice(0, 200).join("").trim();
}

function size(bytes) {
  return bytes < 1e6 ? `${number(bytes / 1e3, 1)} kB` : `${number(bytes / 1e6, 1)} MB`;
}
