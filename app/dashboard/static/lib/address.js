// A view's whole state is in the address, after the #, so that every view can be shared.

/** Null and empty values are left out; an array repeats its name. */
export function queryString(values = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) {
    for (const each of [value].flat()) if ((each ?? "") !== "") query.append(name, each);
  }
  const text = query.toString();
  return text && `?${text}`;
}

export function pathOf(segments) {
  return segments.map(encodeURIComponent).join("/");
}

export function link(segments, values) {
  return `#/${pathOf(segments)}${queryString(values)}`;
}

export function currentAddress() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { path, query: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

/** Show another view in place of this one, so that Back skips it. */
export function replaceWith(address) {
  location.replace(address);
}
