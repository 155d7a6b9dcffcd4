// Sends files, and keeps the last one so that its reading can be corrected without choosing it again.

import { link } from "../../lib/address.js";
import { get, upload } from "../../lib/api.js";
import { fill, h, isolated, svg } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { progressPanel } from "../../parts/progress.js";
import { failure, refusal } from "../../parts/states.js";

const MODEL_FILE = /\.nptot$/i;
const FORMATS =
  "CSV, Excel, JSON, Parquet, a chat or mail export, an RSS feed, a zip of texts, or a saved .nptot model";

let lastSent = {};

export function fileOf(corpus) {
  return lastSent.corpusId === corpus.id ? lastSent.file : null;
}

/**
 * Chromium refuses to send a file that has been edited, in a way that cannot be told from a lost connection.
 * Firefox sends it cut to its old size, which only counting its bytes shows.
 */
async function requireUnchanged(file) {
  let length = 0;
  const counter = new WritableStream({ write: (chunk) => void (length += chunk.length) });
  await file
    .stream()
    .pipeTo(counter)
    .catch(() => (length = NaN));
  if (length === file.size) return;
  throw refusal(
    "The file cannot be opened",
    "It has been changed or moved since you chose it. Choose it again.",
  );
}

/** Send a file, showing progress in `place`. If the reader leaves the view, it goes on in a corner of the window. */
export async function send(page, place, segments, file, query) {
  const [cancelling, ended] = [new AbortController(), new AbortController()];
  const panel = progressPanel("Sending the file", () => cancelling.abort());
  const tray = document.querySelector(".tray");
  fill(place, panel.element);
  page.signal.addEventListener("abort", () => tray.append(panel.element), { signal: ended.signal });
  addEventListener("beforeunload", (event) => event.preventDefault(), { signal: ended.signal });
  const tell = (content) => {
    const close = h("button.quiet", { type: "button" }, "Close");
    const note = h(
      "section.card",
      { role: "status", onclick: ({ target }) => target.closest("a, button") && note.remove() },
      content,
      close,
    );
    if (page.signal.aborted) tray.append(note);
  };
  try {
    await requireUnchanged(file);
    const made = await upload(segments, file, query, {
      signal: cancelling.signal,
      onProgress: (fraction) => panel.update(fraction, `${number(100 * fraction)}% of ${size(file.size)}`),
    });
    tell(
      h("p", null, h("a", { href: link([segments[0], made.id]) }, isolated(file.name)), " has been sent."),
    );
    return made;
  } catch (error) {
    if (error.name !== "AbortError")
      tell([h("p", null, isolated(file.name), " was not sent."), failure(error)]);
    throw error;
  } finally {
    ended.abort();
    panel.element.remove();
  }
}

export async function sendCorpus(page, place, file, options) {
  const corpus = await send(page, place, ["corpora"], file, options);
  lastSent = { corpusId: corpus.id, file };
  return corpus;
}

/** Takes a table as a new corpus, or a saved model. */
export function newFileZone(page) {
  return dropZone("Drop a file here, or choose one", FORMATS, async (file, place) => {
    const name = nameOf(file);
    const address = MODEL_FILE.test(file.name)
      ? ["models", (await send(page, place, ["models", "import"], file, { name: await freeName(name) })).id]
      : ["corpora", (await sendCorpus(page, place, file, { name })).id];
    if (!page.signal.aborted) location.hash = link(address);
  });
}

/** An imported model may not take the name of another, whose topic ids mean other things. */
async function freeName(name) {
  for (let copy = 1; ; copy++) {
    const candidate = copy > 1 ? `${name} (${copy})` : name;
    if (!name || !(await get(["models"], { name: candidate, limit: 1 })).items.length) return candidate;
  }
}

/** `onFile(file, place)` may show its progress in `place`. */
export function dropZone(invitation, note, onFile) {
  const place = h("div");
  const input = h("input.unseen", { type: "file", onchange: () => take(input.files) });
  const arrow = svg(
    "svg",
    { viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: "M12 16V4m-5 5 5-5 5 5M4 15v5h16v-5" }),
  );
  const ondrop = (event) => {
    event.preventDefault();
    const { files, items } = event.dataTransfer;
    take(
      files,
      [...items].some((item) => item.webkitGetAsEntry()?.isDirectory),
    );
  };
  const zone = h(
    "label.drop",
    {
      ondragover: () => zone.classList.add("over"),
      ondragleave: () => zone.classList.remove("over"),
      ondrop,
    },
    input,
    arrow,
    h("strong", null, invitation),
    h("span.note", null, note),
  );

  async function take([file, ...others], isFolder = false) {
    zone.classList.remove("over");
    if (!file) return;
    zone.hidden = true;
    try {
      if (isFolder) throw refusal("That is a folder", "Make a zip of it, and drop that.");
      if (others.length)
        throw refusal("One file at a time", "Drop one table, or put the text files in one zip.");
      await onFile(file, place);
    } catch (error) {
      if (error.name !== "AbortError") fill(place, failure(error));
    }
    zone.hidden = false;
    input.value = "";
  }

  return h("div", null, zone, place);
}

/** Short enough to leave room for a copy's number. */
export function nameOf(file) {
  return [...file.name.replace(/(\.\w+)?(\.gz)?$/i, "")].slice(0, 190).join("").trim();
}

function size(bytes) {
  return bytes < 1e6 ? `${number(bytes / 1e3, 1)} kB` : `${number(bytes / 1e6, 1)} MB`;
}
