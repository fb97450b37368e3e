// What an empty server shows: an Add that would work on it.

import { byId, fill, make } from "./elements.js";
import { hasKey } from "./server.js";

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function showWelcome({ user, prefix, read_only }) {
  const messages = [{ role: "user", content: "I adopted a beagle named Miso yesterday." }];
  const body = { request_id: "r1", user_id: user ?? `${prefix}ana`, session_id: "s1", messages };
  const key = hasKey() ? ' -H "X-Api-Key: $KEY"' : "";
  const command = `curl ${quoted(`${location.origin}/add`)}${key} -d ${quoted(JSON.stringify(body, null, 2))}`;
  const whose = hasKey() ? ` Set KEY to ${read_only ? "a key that may write" : "your key"}.` : "";
  const stored = user || prefix ? "Nothing that this key reaches is stored yet." : "Nothing is stored yet.";
  fill(
    byId("results"),
    make("p.welcome", `${stored} Send an Add such as this one, then come back here.${whose}`),
    Object.assign(make("pre.example", command), { tabIndex: 0 }),
    make("p.hint", "For a sample history on a throwaway server, run ", make("code", "minutebook demo"), "."),
  );
}
