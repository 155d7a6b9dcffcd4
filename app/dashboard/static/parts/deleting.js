import { replaceWith } from "../lib/address.js";
import { remove } from "../lib/api.js";
import { h, isolated } from "../lib/dom.js";
import { openDialog } from "./controls.js";

export function deleteButton(segments, name, consequence) {
  const question = h(
    "p",
    null,
    "Delete ",
    h("strong", null, isolated(name)),
    `? ${consequence} This cannot be undone.`,
  );
  const onclick = async () => {
    if (await openDialog("Delete", "Delete", question, () => remove(segments))) replaceWith("#/");
  };
  return h("button.quiet", { type: "button", onclick }, "Delete");
}
