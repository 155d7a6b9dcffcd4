// The heading and tabs above every view of a finished model.

import { h, isolated } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { pageHeading } from "../../parts/layout.js";

export function framed(page, subject, content, actions = []) {
  const { model, axis } = subject;
  const section = page.path.split("/")[2] ?? "";
  const tabs = [
    ["", "Overview"],
    subject.live && ["search", "Search"],
    subject.dated && ["compare", "Compare topics"],
    Object.keys(model.columns ?? {}).length > 0 && ["groups", "Compare groups"],
    subject.live && ["text", "Try a text"],
    subject.live && ["updates", "Updates"],
    ["quality", "Quality"],
  ];
  const tab = ([segment, label]) =>
    h(
      "a",
      { href: subject.link(segment ? [segment] : []), "aria-current": segment === section && "page" },
      label,
    );
  const facts = [
    count(subject.topics.length, "topic"),
    model.n_documents > 0 && count(model.n_documents, "document"),
    subject.dated ? axis.range(model.time_range.first, model.time_range.last) : "no dates",
    model.meaning ? "from words and meaning" : "from words alone",
  ];
  return [
    pageHeading(isolated(subject.name), facts, actions),
    h("nav.tabs", { "aria-label": "Views of this model" }, tabs.filter(Boolean).map(tab)),
    content,
  ];
}
