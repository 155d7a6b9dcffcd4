// Answers about a model, from the API.

import { get, getFile, patch, post, remove } from "../lib/api.js";

/** Asks by id, so that one view never mixes two models of the same name. */
export function liveSource(modelId, signal) {
  const at = (...segments) => ["models", modelId, ...segments];
  return {
    live: true,
    ask: (segments, query) => get(at(...segments), query, signal),
    csv: (question, query) => getFile(at(question), { ...query, format: "csv" }),
    edit: (topicId, change) => patch(at("topics", topicId), change),
    merge: (body) => post(at("merges"), body),
    unmerge: (...topicId) => remove(at("merges", ...topicId)),
    infer: (document) => post(at("infer"), { documents: [document] }),
  };
}
