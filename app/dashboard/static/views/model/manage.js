// A model as a resource: its fit while that runs, and what can be done with it afterwards.

import { link } from "../../lib/address.js";
import { getFile, post } from "../../lib/api.js";
import { h, isolated } from "../../lib/dom.js";
import { save } from "../../lib/download.js";
import { show } from "../../lib/router.js";
import { action } from "../../parts/controls.js";
import { deleteButton } from "../../parts/deleting.js";
import { pageHeading } from "../../parts/layout.js";
import { isUnfinished, jobProgress } from "../../parts/progress.js";
import { empty, failure } from "../../parts/states.js";
import { fitAgainLink } from "../corpus/fitting.js";

export function modelActions(model) {
  const name = model.name ?? model.id;
  const download = (segments, query, filename) => async () => {
    save(await getFile(["models", model.id, ...segments], query), filename);
  };
  const downloads = [
    action(
      "Export mixtures",
      download(["document-topics"], { format: "csv" }, `${name}-document-topics.csv`),
      "quiet",
    ),
    action("Export model", download(["export"], {}, `${name}.nptot`), "quiet"),
  ];
  downloads[0].title = "Download every document's mixture of topics as CSV";
  return [
    model.corpus_id && h("a.button.quiet", { href: link(["corpora", model.corpus_id]) }, "Corpus"),
    model.status === "succeeded" && [fitAgainLink("a.button.quiet", model, "Fit again"), downloads],
    deleteButton(["models", model.id], name, "Its topics and labels will be removed; the corpus stays."),
  ];
}

export function unfinishedModel(page, model) {
  const name = model.name ?? model.id;
  page.title(name);
  const heading = pageHeading(isolated(name), ["Model"], modelActions(model));
  if (isUnfinished(model)) {
    const advice = h(
      "p.note.centered",
      null,
      "The fit goes on if you close this page. This link will show its topics.",
    );
    const progress = jobProgress(page, model.job_id, "Finding topics", () => show(), model.settings.chains);
    return [heading, progress, advice];
  }
  if (model.status === "cancelled" && (model.error || !model.corpus_id)) {
    const advice = "Its corpus was deleted, so it cannot go on. Send the file again to fit it.";
    return [heading, empty("The fit was stopped", advice, h("a", { href: "#/" }, "Go to the start page"))];
  }
  const resume = action("Resume", () => post(["jobs", model.job_id, "resume"]).then(() => show()), "primary");
  if (model.status === "cancelled") {
    return [heading, empty("The fit was cancelled", "It can go on from its last checkpoint.", resume)];
  }
  return [
    heading,
    failure({ status: 422, title: "The fit failed", message: model.error }),
    h("p.centered", null, fitAgainLink("a", model, "Change the settings and fit again")),
  ];
}
