// Calls to the server, with the key if it needs one.

const KEY = "minutebook-key";

export class Locked extends Error {}

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const forgetKey = () => sessionStorage.removeItem(KEY);

export function keepKey(key) {
  // A header carries bytes, one to a character.
  sessionStorage.setItem(KEY, String.fromCharCode(...new TextEncoder().encode(key.trim())));
}

export const info = () => call("/info", {});
export const view = (name, body = {}) => call(`/ui/private/${name}`, { method: "POST", body: JSON.stringify(body) });

async function call(path, options) {
  const headers = { "Content-Type": "application/json" };
  if (hasKey()) headers.Authorization = `Bearer ${sessionStorage.getItem(KEY)}`;
  const response = await fetch(path, { ...options, headers, cache: "no-store" }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.status === 401) throw new Locked();
  if (response.ok) return response.json();
  const reply = await response.json().catch(() => ({}));
  throw new Error(`The server answered ${response.status}: ${reply.detail?.reason ?? response.statusText}`);
}

/** Calls to one view, of which only the newest is answered: a slow reply must not replace a later one. */
export function newest(name) {
  let calls = 0;
  const ask = async (body) => {
    const call = ++calls;
    const reply = await view(name, body);
    return call === calls ? reply : null;
  };
  ask.cancel = () => calls++;
  return ask;
}
