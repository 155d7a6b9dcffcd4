// The public HTTP API. Addresses are relative, so the page also works under a proxy's path prefix.

import { askForKey, storedKey } from "../parts/key.js";
import { pathOf, queryString } from "./address.js";

export class ApiError extends Error {
  constructor(status, problem) {
    super(problem.detail ?? "The service gave no reason. Its log may say more.");
    this.status = status;
    this.title = TITLES[status] ?? problem.title ?? `The service answered ${status}`;
    this.problem = problem;
  }
}

const TITLES = {
  0: "The service cannot be reached",
  400: "That did not work",
  401: "A key is needed",
  403: "That is not allowed",
  404: "Not found",
  413: "That is too large",
  422: "That did not work",
};

function unreachable() {
  return new ApiError(0, { detail: "Check that it is running and that you are online, then try again." });
}

function addressOf(segments, query) {
  return `v1/${pathOf(segments)}${queryString(query)}`;
}

/** Send a request, asking for a key and sending it again for as long as the service wants another. */
async function authorised(send) {
  for (;;) {
    const key = storedKey();
    const response = await send(key ? { Authorization: `Bearer ${key}` } : {});
    if (response.ok) return response;
    const wantsKey = response.status === 401 || (response.status === 403 && key);
    if (wantsKey && (key !== storedKey() || (await askForKey(response.status)))) continue;
    throw new ApiError(response.status, await response.json().catch(() => ({})));
  }
}

function request(method, segments, { query, body, signal } = {}) {
  return authorised((headers) =>
    fetch(addressOf(segments, query), {
      method,
      signal,
      headers: body ? { ...headers, "Content-Type": "application/json" } : headers,
      body: body && JSON.stringify(body),
    }).catch((error) => {
      throw error.name === "AbortError" ? error : unreachable();
    }),
  );
}

export async function get(segments, query, signal) {
  return (await request("GET", segments, { query, signal })).json();
}

export async function getFile(segments, query) {
  return (await request("GET", segments, { query })).blob();
}

export async function post(segments, body) {
  return (await request("POST", segments, { body })).json();
}

export async function patch(segments, body) {
  return (await request("PATCH", segments, { body })).json();
}

export async function remove(segments) {
  await request("DELETE", segments);
}

/** Send a file. This is XMLHttpRequest because fetch does not tell how much has gone. */
export async function upload(segments, file, query, { onProgress, signal }) {
  // Settle the key first, so that a large file is not sent only to be refused.
  await authorised(async (headers) => {
    const response = await fetch(addressOf(["access"]), { headers }).catch(() =>
      Promise.reject(unreachable()),
    );
    if (!response.ok || (await response.json()).write) return response;
    return Response.json({ detail: "This key can only read. Uploading needs a write key." }, { status: 403 });
  });
  const send = (headers) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const sending = new XMLHttpRequest();
      sending.open("POST", addressOf(segments, query));
      for (const header of Object.entries(headers)) sending.setRequestHeader(...header);
      sending.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
      sending.onload = () => resolve(new Response(sending.responseText, { status: sending.status }));
      sending.onerror = () => reject(unreachable());
      sending.onabort = () => reject(signal.reason);
      signal.addEventListener("abort", () => sending.abort());
      sending.send(file);
    });
  return (await authorised(send)).json();
}
