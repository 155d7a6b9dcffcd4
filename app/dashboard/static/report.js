// The page inside the file that `nptot fit --report` writes.

import { readAnswers, storedSource } from "./data/stored-source.js";
import { Subject } from "./data/subject.js";
import { startRouter } from "./lib/router.js";
import { drawShell } from "./parts/shell.js";
import { compareView } from "./views/model/compare.js";
import { eventView } from "./views/model/event.js";
import { framed } from "./views/model/frame.js";
import { overview } from "./views/model/overview.js";
import { qualityView } from "./views/model/quality.js";
import { topicView } from "./views/model/topic.js";

const answers = await readAnswers(document.getElementById("answers"));
const subject = new Subject("report", answers.model, answers.topics, storedSource(answers));

function ofModel(view) {
  return async (page, _, ...rest) => framed(page, subject, await view(page, subject, ...rest));
}

startRouter(drawShell(), {
  "": ofModel(overview),
  "models/:": ofModel(overview),
  "models/:/topics/:": ofModel(topicView),
  "models/:/events/:": ofModel(eventView),
  "models/:/compare": ofModel(compareView),
  "models/:/quality": ofModel(qualityView),
});
