// Shows the view that the address names.

import { empty, failure, loading } from "../parts/states.js";
import { currentAddress } from "./address.js";
import { fill, h } from "./dom.js";
import { Page } from "./page.js";
import { leftAt, scrollBack, startScrolling } from "./scrolling.js";

let main;
let routes;
let page;

/** `table` maps paths such as "models/:/topics/:" to async views of (page, ...the segments under ":"). */
export function startRouter(element, table) {
  [main, routes] = [element, table];
  startScrolling();
  addEventListener("hashchange", () => {
    const { path, query } = currentAddress();
    if (path === page.path) page.follow(query);
    else show({ moveFocus: true });
  });
  show();
}

/** Draw the current view afresh, after a change to what it shows. */
export async function show({ moveFocus = false } = {}) {
  page?.close();
  const top = leftAt();
  const { path, query } = currentAddress();
  const visit = (page = new Page(path, query));
  main.setAttribute("aria-busy", "true");
  if (!main.firstChild) fill(main, loading());
  let content;
  try {
    content = await viewOf(visit);
  } catch (error) {
    visit.title("Something went wrong");
    content = [failure(error, show), homeLink()];
  }
  if (visit.signal.aborted) return;
  fill(main, content).removeAttribute("aria-busy");
  if (moveFocus) {
    scrollBack(top, main, visit.signal);
    main.focus({ preventScroll: true });
  }
}

function viewOf(visit) {
  for (const [pattern, view] of Object.entries(routes)) {
    const found = visit.path.match(new RegExp(`^${pattern.replaceAll(":", "([^/]+)")}/?$`));
    if (found) return view(visit, ...found.slice(1).map(decodeURIComponent));
  }
  visit.title("No such page");
  return [empty("There is no page at this address", "The link may have been cut short."), homeLink()];
}

function homeLink() {
  return h("p.centered", null, h("a", { href: "#/" }, "Go to the start page"));
}
