// Answers about a model, from the API.

import { get, getFile, patch, post } from "../lib/api.js";

/** Asks by id, so that one view never mixes two models of the same name. */
export function liveSource(modelId, signal) {
  const at = (...segments) => ["models", modelId, ...segments];
  return {
    live: true,
    ask: (segments, query) => get(at(...segments), query, signal),
    curvesFile: (query) => getFile(at("curves"), { ...query, format: "csv" }),
    rename: (topicId, label) => patch(at("topics", topicId), { label }),
    infer: (document) => post(at("infer"), { documents: [document] }),
  };
}
