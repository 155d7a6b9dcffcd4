// A model as a feed: add documents, take them in, and see what changed.

import { link } from "../../lib/address.js";
import { get, post } from "../../lib/api.js";
import { h, isolated, joined } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { action } from "../../parts/controls.js";
import { card } from "../../parts/layout.js";
import { empty, notice } from "../../parts/states.js";
import { appendZone } from "../corpus/appending.js";
import { topicLink } from "./topic-link.js";

const KINDS = {
  new_event: "New events",
  new_topic: "New topics",
  retired_topic: "Retired topics",
  new_source: "New sources",
  silent_source: "Sources that fell silent",
};

export function updatesView(page, subject) {
  page.title("Updates", subject.name);
  return h("div.halves", null, changesCard(page, subject), feedCard(page, subject.model));
}

function feedCard(page, model) {
  const draw = async () => {
    if (!model.corpus_id)
      return empty("This model has no corpus here", "It was imported, or its corpus deleted.");
    const [corpus, newest] = await Promise.all([
      get(["corpora", model.corpus_id], {}, page.signal),
      get(["models", model.name ?? model.id], {}, page.signal),
    ]);
    const update = async () => {
      location.hash = link(["models", (await post(["models", model.id, "updates"])).id, "updates"]);
    };
    let state = h("p", null, "This model has all the documents of its corpus.");
    if (!model.job_id) {
      state = notice("An imported model cannot be updated. Fit its corpus again to take in new documents.");
    } else if (newest.id !== model.id) {
      state = notice(
        "There is ",
        h("a", { href: link(["models", newest.id, "updates"]) }, "a newer model"),
        " of this name.",
      );
    } else if (corpus.version > model.corpus_version) {
      const waiting =
        "The corpus has documents that this model has not seen. An update keeps the topics' ids and labels.";
      state = [notice(waiting), h("div.actions", null, action("Update the model", update, "primary"))];
    }
    return [state, appendZone(page, corpus.id)];
  };
  return card("Add documents", {}, page.part([], draw, "stack"));
}

function changesCard(page, subject) {
  const name = (change) => {
    if (change.kind === "new_event")
      return h("a.name", { href: subject.eventLink(change.event_id) }, isolated(change.text));
    const topic = change.kind === "new_topic" && subject.byId.get(change.topic_id);
    return topic ? topicLink(subject, topic) : isolated(change.text);
  };
  const row = (change) => {
    const facts = [
      change.time !== null &&
        `${change.kind === "silent_source" ? "last heard" : "from"} ${subject.axis.moment(change.time)}`,
      change.n_documents > 0 && count(change.n_documents, "document"),
      change.recurring && "recurring",
    ];
    return h("li", null, h("div", null, name(change)), h("small", null, joined(facts, " · ")));
  };
  const draw = async () => {
    const { items, since, n_new_documents: added } = await subject.ask("changes");
    if (!items.length && !since && !added)
      return empty("This is the first model of its name", "After an update, what is new shows here.");
    const groups = Map.groupBy(items, (change) => change.kind);
    const before = since ? h("a", { href: link(["models", since]) }, "the model before") : "the model before";
    return [
      h("p", null, `${count(added, "new document")} since `, before, "."),
      !items.length && h("p.note", null, "No event, topic or source came or went."),
      Object.entries(KINDS).map(
        ([kind, heading]) =>
          groups.has(kind) && [h("h3", null, heading), h("ul.rows", null, groups.get(kind).map(row))],
      ),
    ];
  };
  return card("What changed", {}, page.part([], draw));
}
