// Which topics one group of documents has more of than another, at the same times.

import { distinctColor } from "../../charts/colors.js";
import { largest } from "../../data/curves.js";
import { fill, h, isolated } from "../../lib/dom.js";
import { filename, save } from "../../lib/download.js";
import { count, percent, points } from "../../lib/format.js";
import { action, field, select } from "../../parts/controls.js";
import { card, swatch, table } from "../../parts/layout.js";
import { empty, warnings } from "../../parts/states.js";
import { ChartTools, only, selectionOf } from "./chart-tools.js";
import { topicLink } from "./topic-link.js";

const FALSE_DISCOVERY_RATE = 0.05;
const WINDOW = ["from", "to"];
const METHOD = ["cluster_by", "adjust_for"];
const COLORS = [distinctColor(0), distinctColor(1)];

export function contrastsView(page, subject) {
  page.title("Compare groups", subject.name);
  const { columns } = subject.model;
  // The column with the fewest values is the likeliest to hold two sides.
  const names = Object.keys(columns)
    .filter((name) => valuesOf(name).length > 1)
    .sort((a, b) => columns[a].length - columns[b].length);
  if (!names.length)
    return empty("There are no groups to compare", "They come from a column such as a party or an outlet.");

  function valuesOf(column) {
    return Object.hasOwn(columns, column) ? columns[column].filter(Boolean) : [];
  }
  function queryOf({ by = names[0], a, b, ...address }) {
    const values = valuesOf(by);
    const first = a ?? (values.length === 2 ? values[0] : null);
    const second = b ?? (values.length === 2 ? values.find((value) => value !== first) : null);
    const group = first ? [first, second].filter(Boolean) : [];
    return { by, group, ...only(address, [...WINDOW, ...METHOD]) };
  }

  const choosers = h("div.toolbar");
  page.watch(["by", "a", "b"], (address) => {
    const { by, group } = queryOf(address);
    const focused = document.activeElement?.name;
    const chooser = (name, choices, chosen, reset) =>
      select(
        { name, onchange: ({ target }) => page.set({ ...reset, [name]: target.value }) },
        choices,
        chosen,
      );
    const values = valuesOf(by);
    const others = values.filter((value) => value !== group[0]);
    const hasMany = values.length > 2;
    fill(
      choosers,
      field("Column", chooser("by", names, by, { a: null, b: null })),
      field(
        "Group",
        chooser("a", hasMany ? [["", "The two largest"], ...values] : values, group[0], { b: null }),
      ),
      group.length > 0 &&
        field("Against", chooser("b", hasMany ? [["", "All the rest"], ...others] : others, group[1])),
    );
    [...choosers.querySelectorAll("select")].find((each) => each.name === focused)?.focus();
  });
  const draw = async (address) =>
    differences(subject, await subject.ask("contrasts", queryOf(address)), only(address, WINDOW));
  const csv = async () => {
    const query = queryOf(page.query);
    save(
      await subject.source.csv("contrasts", query),
      filename([subject.name, query.by, ...query.group, ...selectionOf(query, columns)], "csv"),
    );
  };
  return card(
    "Differences between groups",
    {
      note: "Groups are compared at the same times, so an era's topics are not taken for a group's.",
      tools: action("CSV", csv),
    },
    choosers,
    new ChartTools(page, subject).fields([...(subject.dated ? WINDOW : []), ...METHOD]),
    page.part(["by", "a", "b", ...WINDOW, ...METHOD], draw, "stack"),
  );
}

function differences(subject, answer, window) {
  const rows = answer.items.filter((row) => subject.byId.has(row.topic_id) && row.difference !== null);
  const isClear = (row) => row.q_value !== null && row.q_value <= FALSE_DISCOVERY_RATE;
  const reach = largest(rows.flatMap((row) => [row.upper, -row.lower])) || 1;
  const place = (value) => `${50 + (50 * value) / reach}%`;
  const bar = (row) => {
    const color = isClear(row) ? COLORS[Number(row.difference < 0)] : "var(--muted)";
    const style = {
      "--lower": place(row.lower),
      "--value": place(row.difference),
      "--upper": place(row.upper),
      "--color": color,
    };
    return h("span.difference", {
      style,
      role: "img",
      "aria-label": `${points(row.lower)} to ${points(row.upper)}`,
      title: `${points(row.lower)} to ${points(row.upper)}`,
    });
  };
  const groups = [answer.group_a, answer.group_b].map((name, side) => () => [
    swatch(COLORS[side]),
    " ",
    isolated(name),
  ]);
  const list = (label, shown) =>
    table(
      label,
      [
        {
          name: "Topic",
          cell: (row) =>
            topicLink(subject, subject.byId.get(row.topic_id), { group_by: answer.by, ...window }),
        },
        { name: groups[0](), numeric: true, cell: (row) => percent(row.share_a) },
        { name: groups[1](), numeric: true, cell: (row) => percent(row.share_b) },
        {
          name: "Difference, points",
          numeric: true,
          cell: (row) => h(isClear(row) ? "strong" : "span", null, points(row.difference)),
        },
        { name: "90% interval", cell: bar },
      ],
      shown.toSorted((a, b) => Math.abs(b.difference) - Math.abs(a.difference)),
    );
  const [clear, rest] = [rows.filter(isClear), rows.filter((row) => !isClear(row))];
  const sizes = `${count(answer.n_documents_a, "document")} against ${count(answer.n_documents_b, "document")}.`;
  return [
    warnings(answer.warnings),
    h(
      "p.note",
      null,
      sizes,
      ![null, "documents"].includes(answer.cluster_by) && [
        " Those of one ",
        h("code", null, isolated(answer.cluster_by)),
        " are not counted as independent.",
      ],
    ),
    clear.length ? list("Clear differences", clear) : h("p", null, "No topic differs by more than chance."),
    rest.length > 0 &&
      h(
        "details",
        { open: !clear.length },
        h("summary", null, `${count(rest.length, "topic")} within chance`),
        list("Other topics", rest),
      ),
  ];
}
