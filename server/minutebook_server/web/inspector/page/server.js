// Calls to the server, with the key if it needs one. Every failure says what to do next.

import { byId } from "./elements.js";

const KEY = "minutebook-key";
const SLOW_MS = 3000;
const slow = new Set();

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const forgetKey = () => sessionStorage.removeItem(KEY);

export function keepKey(key) {
  // A header carries bytes, one to a character.
  sessionStorage.setItem(KEY, String.fromCharCode(...new TextEncoder().encode(key.trim())));
}

export const info = (signal) => call("/info", { signal });
export const post = (path, body, signal) => call(path, { method: "POST", body: JSON.stringify(body), signal });
export const view = (name, body, signal) => post(`/ui/private/${name}`, body, signal);

/** Gives signals, each of which aborts the one before: a slow reply must not replace a later one. */
export function turns() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

async function call(path, options) {
  const headers = { "Content-Type": "application/json" };
  if (hasKey()) headers.Authorization = `Bearer ${sessionStorage.getItem(KEY)}`;
  const timer = setTimeout(() => (byId("waiting").hidden = !slow.add(timer).size), SLOW_MS);
  const response = await fetch(path, { ...options, headers, cache: "no-store" }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  clearTimeout(timer);
  slow.delete(timer);
  byId("waiting").hidden = !slow.size;
  options.signal?.throwIfAborted();
  if (reply && response.ok) return reply;
  const [status, detail] = [response?.status, reply?.detail];
  throw Object.assign(new Error(advice(status, detail)), { status, code: detail?.code });
}

function advice(status, detail) {
  if (!detail?.reason) return "The server cannot be reached. Check that it is running, then try again.";
  if (detail.code === "database_unavailable") {
    return "The server cannot use its database. Check that Postgres is running, then try again. The server's log says more.";
  }
  return `The server ${status < 500 ? "refused" : "failed"} (${status}): ${detail.reason}.`;
}
