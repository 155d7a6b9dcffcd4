// A job's live progress, with an estimate and a way to cancel and resume.

import { get, post } from "../lib/api.js";
import { fill, h, joined } from "../lib/dom.js";
import { count, duration, number } from "../lib/format.js";
import { action } from "./controls.js";

const SLOW_QUEUE_MS = 8000;

export function isUnfinished(resource) {
  return resource.status === "queued" || resource.status === "running";
}

/** Give each state of a resource to `onState` until it ends, outlasting a restart of the service. */
export async function follow(segments, signal, onState, onOutage = () => {}) {
  for (;;) {
    const pause = new Promise((resolve) => setTimeout(resolve, 400));
    try {
      const state = await get(segments, {}, signal);
      onState(state);
      if (!isUnfinished(state)) return state;
    } catch (error) {
      if (error.status !== 0 && !(error.status >= 500)) throw error;
      onOutage();
      await new Promise((resolve) => setTimeout(resolve, 2000));
    }
    await pause;
  }
}

export function progressPanel(heading, cancel) {
  const bar = h("progress", { "aria-label": heading });
  const detail = h("p.note", null, "Starting…");
  const element = h(
    "section.card.working",
    null,
    h("h2", null, heading),
    bar,
    detail,
    action("Cancel", cancel),
  );
  const update = (fraction, ...facts) => {
    if (fraction > 0) bar.value = fraction;
    else bar.removeAttribute("value");
    fill(detail, joined(facts, " · "));
  };
  return { element, update };
}

/** `onEnd` is called with the job when it ends, however it does, or with the error that stopped the following. */
export function jobProgress(page, jobId, heading, onEnd, chains = 1) {
  const panel = progressPanel(heading, () => post(["jobs", jobId, "cancel"]));
  const began = Date.now();
  const onState = ({ status, progress }) => {
    if (status === "queued") {
      const slow = Date.now() - began > SLOW_QUEUE_MS;
      const advice = slow && "other jobs may be ahead; if there are none, check that a worker is running";
      return panel.update(progress.fraction, "Waiting for a worker", advice);
    }
    if (progress.stage === "fetching")
      return panel.update(0, "Fetching the sentence encoder, which is done once");
    if (progress.stage === "compiling") return panel.update(0, "Compiling the sampler, which is done once");
    if (progress.stage === "saving") return panel.update(progress.fraction, "Saving…");
    const encoding = progress.stage === "encoding";
    return panel.update(
      progress.fraction,
      progress.fraction > 0 || encoding ? `${number(100 * progress.fraction)}%` : "Preparing…",
      encoding && `encoding the texts' meaning, ${number(progress.n_to_encode ?? 0)} left`,
      progress.n_documents > 0 && count(progress.n_documents, "document"),
      (progress.n_chains_done ?? null) !== null && `${progress.n_chains_done} of ${chains} chains done`,
      progress.sweep > 0 && `sweep ${number(progress.sweep)}`,
      progress.n_topics > 0 && count(progress.n_topics, "topic"),
      progress.eta_seconds > 0 && `about ${duration(progress.eta_seconds)} left`,
    );
  };
  const onOutage = () => panel.update(0, "The service is not answering. The job is kept; trying again…");
  const ended = (outcome) => page.signal.aborted || onEnd(outcome);
  follow(["jobs", jobId], page.signal, onState, onOutage).then(ended, ended);
  return panel.element;
}
