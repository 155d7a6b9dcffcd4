// The page that the service shows at `/`.

import { loadPlotly } from "./charts/library.js";
import { liveSource } from "./data/live-source.js";
import { Subject } from "./data/subject.js";
import { get } from "./lib/api.js";
import { h } from "./lib/dom.js";
import { show, startRouter } from "./lib/router.js";
import { forgetKey, keyChanges, storedKey } from "./parts/key.js";
import { drawShell } from "./parts/shell.js";
import { comparisonView } from "./views/comparison.js";
import { corpusView } from "./views/corpus/corpus.js";
import { homeView } from "./views/home.js";
import { compareView } from "./views/model/compare.js";
import { contrastsView } from "./views/model/contrasts.js";
import { eventView } from "./views/model/event.js";
import { framed } from "./views/model/frame.js";
import { inferView } from "./views/model/infer.js";
import { modelActions, unfinishedModel } from "./views/model/manage.js";
import { overview } from "./views/model/overview.js";
import { qualityView } from "./views/model/quality.js";
import { topicView } from "./views/model/topic.js";
import { updatesView } from "./views/model/updates.js";
import { corpusSearchView, searchView } from "./views/search.js";

function ofModel(view) {
  return async (page, reference, ...rest) => {
    // Start the download now; a chart that needs the library reports a failure.
    loadPlotly().catch(() => {});
    const model = await get(["models", reference], {}, page.signal);
    if (model.status !== "succeeded") return unfinishedModel(page, model);
    const source = liveSource(model.id, page.signal);
    const subject = new Subject(
      reference,
      model,
      (await source.ask(["topics"], { include_hidden: true })).items,
      source,
    );
    return framed(page, subject, await view(page, subject, ...rest), modelActions(model));
  };
}

const forget = h(
  "button.quiet",
  { hidden: !storedKey(), onclick: () => (forgetKey(), show()) },
  "Forget key",
);
keyChanges.addEventListener("change", () => (forget.hidden = !storedKey()));

startRouter(drawShell(h("a", { href: "#/" }, "Data and models"), h("a", { href: "docs" }, "API"), forget), {
  "": homeView,
  "corpora/:": corpusView,
  "corpora/:/search": corpusSearchView,
  "comparisons/:": comparisonView,
  "models/:": ofModel(overview),
  "models/:/topics/:": ofModel(topicView),
  "models/:/events/:": ofModel(eventView),
  "models/:/updates": ofModel(updatesView),
  "models/:/compare": ofModel(compareView),
  "models/:/groups": ofModel(contrastsView),
  "models/:/search": ofModel(searchView),
  "models/:/text": ofModel(inferView),
  "models/:/quality": ofModel(qualityView),
});

// A file dropped beside the drop zone would otherwise replace the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
