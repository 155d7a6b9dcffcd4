// Adds the documents of another file to a corpus.

import { fill } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { show } from "../../lib/router.js";
import { jobProgress } from "../../parts/progress.js";
import { refusal, toast } from "../../parts/states.js";
import { dropZone, send } from "./upload.js";

export function appendZone(page, corpusId) {
  const note = "It is read as the first file was. Documents that are already here are passed over.";
  return dropZone("Drop a file of further documents, or choose one", note, async (file, place) => {
    const { job_id: jobId } = await send(page, place, ["corpora", corpusId, "documents"], file, {});
    const job = await new Promise((resolve) =>
      fill(place, jobProgress(page, jobId, "Reading the file", resolve)),
    );
    fill(place);
    if (job instanceof Error) throw job;
    if (job.status === "failed") throw refusal("Nothing was added", job.error);
    if (job.status !== "succeeded") return;
    const { n_added: added, n_unchanged: known, n_skipped: skipped } = job.result;
    toast(`Added ${count(added, "document")}; ${number(known)} already here, ${number(skipped)} skipped.`);
    show();
  });
}
