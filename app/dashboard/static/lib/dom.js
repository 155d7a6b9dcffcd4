// Builds elements. A string only ever becomes a text node or an attribute's value, never markup.

const SVG = "http://www.w3.org/2000/svg";

/** h("a.card.wide", {href, onclick}, ...children). Null and false attributes and children are left out. */
export function h(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  return complete(document.createElement(tag), classes, attributes, children);
}

export function svg(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  return complete(document.createElementNS(SVG, tag), classes, attributes, children);
}

function complete(element, classes, attributes, children) {
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (!isPresent(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const rule of Object.entries(value)) element.style.setProperty(...rule);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return element;
}

function isPresent(value) {
  return value !== null && value !== undefined && value !== false;
}

/** Users' words, isolated so that right-to-left text does not reorder what stands beside it. */
export function isolated(text) {
  return h("bdi", null, text);
}

export function joined(items, separator) {
  return items.filter(isPresent).flatMap((item, index) => (index ? [separator, item] : [item]));
}
