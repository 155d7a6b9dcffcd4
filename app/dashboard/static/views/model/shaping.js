// A reader's edits to the topics: renaming, merging, reducing and hiding, and undoing each.

import { replaceWith } from "../../lib/address.js";
import { h, isolated } from "../../lib/dom.js";
import { count, percent } from "../../lib/format.js";
import { show } from "../../lib/router.js";
import { action, field, openDialog } from "../../parts/controls.js";
import { card, meter } from "../../parts/layout.js";
import { empty, refusal, toast } from "../../parts/states.js";

const UNDOABLE = "Nothing is fitted again, and it can be undone.";

function opens(label, onclick) {
  return h("button", { type: "button", onclick }, label);
}

export function topicEdits(subject, topic) {
  const leave = (message) => (toast(message), replaceWith(subject.link()));
  const hide = async () => {
    await subject.source.edit(topic.topic_id, { hidden: true });
    leave("The topic is hidden. It is listed below the others, where it can be shown again.");
  };
  const unmerge = async () => {
    await subject.source.unmerge(topic.topic_id);
    leave("The topics that it was merged from are back.");
  };
  return [
    opens("Rename", () => rename(subject, topic)),
    subject.topics.length > 1 && action("Merge with…", () => merge(subject, topic)),
    topic.members.length > 0 && action("Undo the merge", unmerge),
    subject.topics.length > 1 && action("Hide", hide),
  ];
}

function labelInput(value) {
  const input = h("input", {
    name: "label",
    value,
    dir: "auto",
    maxlength: 200,
    onfocus: () => input.select(),
  });
  return input;
}

async function rename(subject, topic) {
  const hint = "It shows in every answer and export. Leave it empty for the automatic label.";
  const submit = (values) =>
    subject.source.edit(topic.topic_id, { label: values.get("label").trim() || null });
  if (await openDialog("Rename this topic", "Save", field("Label", labelInput(topic.label), hint), submit))
    show({ moveFocus: true });
}

async function merge(subject, topic) {
  const { related } = await subject.ask(["topics", topic.topic_id]);
  const others = new Set([...subject.topicsOf(related.map((each) => each.topic_id)), ...subject.topics]);
  others.delete(topic);
  const rows = [...others].map((other) =>
    h(
      "label.check",
      null,
      h("input", { type: "checkbox", name: "topic_ids", value: other.topic_id }),
      isolated(other.label),
      h("span.note", null, percent(other.share)),
    ),
  );
  const oninput = ({ target }) => {
    for (const row of rows)
      row.hidden =
        !row.control.checked && !row.textContent.toLowerCase().includes(target.value.trim().toLowerCase());
  };
  const content = [
    h("p", null, `The merged topic takes their place in every answer. ${UNDOABLE}`),
    h("input.wide", {
      type: "search",
      placeholder: "Search by label",
      "aria-label": "Search labels",
      dir: "auto",
      oninput,
    }),
    h("fieldset", null, h("legend", null, "Topics, related ones first"), h("div.chooser.short", null, rows)),
    field("Label", labelInput(""), "Leave it empty for a label from the merged topic's words."),
  ];
  await openDialog("Merge topics", "Merge", content, async (values) => {
    const ids = values.getAll("topic_ids").map(Number);
    if (!ids.length) throw refusal("No topic is chosen", "Tick at least one to merge with this one.");
    const merged = await subject.source.merge({
      topic_ids: [topic.topic_id, ...ids],
      label: values.get("label").trim() || null,
    });
    replaceWith(subject.topicLink(merged.topic_id));
  });
}

/** The edits that concern all topics. */
export function modelEdits(subject) {
  const total = subject.topics.length;
  const reduce = async () => {
    const input = h("input", {
      name: "n_topics",
      type: "number",
      min: 1,
      max: total - 1,
      value: Math.min(20, Math.ceil(total / 2)),
      required: true,
    });
    const content = [
      h("p", null, `Like topics are merged until this many remain. ${UNDOABLE}`),
      field("Number of topics", input),
    ];
    if (
      await openDialog("Reduce the topics", "Reduce", content, () =>
        subject.source.merge({ n_topics: input.valueAsNumber }),
      )
    )
      show();
  };
  const unmerge = async () => {
    const question = h("p", null, "All the fitted topics come back, and the merged topics' labels are lost.");
    if (await openDialog("Undo all merges", "Undo them", question, () => subject.source.unmerge())) show();
  };
  const hasMerges = [...subject.topics, ...subject.hidden].some((topic) => topic.members.length);
  return [total > 1 && opens("Reduce…", reduce), hasMerges && opens("Undo all merges", unmerge)];
}

function showAgain(subject, topic) {
  return action("Show again", () =>
    subject.source.edit(topic.topic_id, { hidden: false }).then(() => show()),
  );
}

export function hiddenCard(subject) {
  const row = (topic) =>
    h(
      "li",
      null,
      h("div", null, isolated(topic.label)),
      h("small", null, percent(topic.share)),
      showAgain(subject, topic),
    );
  const note = "They are left out of lists and charts. No other topic's share has changed.";
  return (
    subject.hidden.length > 0 &&
    card(count(subject.hidden.length, "hidden topic"), { note }, h("ul.rows", null, subject.hidden.map(row)))
  );
}

export function membersCard(page, subject, topic) {
  const row = ({ label, weight }) =>
    h("li", null, isolated(label), meter(weight, topic.color), h("span.note", null, percent(weight)));
  const draw = async () =>
    h("ol.bars.wide", null, (await subject.ask(["topics", topic.topic_id])).member_topics.map(row));
  return topic.members.length > 0 && card("Merged from", {}, page.part([], draw));
}

/** What became of a topic that a link names and the model does not list. */
export function unlistedTopic(subject, topicId) {
  const holder = [...subject.topics, ...subject.hidden].find((each) => each.members.includes(topicId));
  if (holder)
    return empty(
      "This topic has been merged",
      null,
      h("a", { href: subject.topicLink(holder.topic_id) }, isolated(holder.label)),
    );
  const hidden = subject.hidden.find((each) => each.topic_id === topicId);
  if (hidden) return empty("This topic is hidden", isolated(hidden.label), showAgain(subject, hidden));
  return empty(
    "This model has no such topic",
    "The link may be from an earlier fit.",
    h("a", { href: subject.link() }, "See all topics"),
  );
}
