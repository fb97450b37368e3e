// A stored message, as a session and the dialog of an erasure show it.

import { content, text } from "./content.js";
import { make, when } from "./elements.js";
import { view } from "./server.js";

const MINUTE_MS = 60_000;

/** `asked` has the user and the terms to mark. `extras` end the first line. */
export function message(row, asked, ...extras) {
  const head = make(
    "div.head",
    make("bdi.role", row.name ? `${row.role}: ${row.name}` : row.role),
    make("span", clock(row.time, row.utc_offset)),
    // It is the number that a result gives, which counts through all the user's sessions.
    make("span.number", row.number ? `message ${row.number}` : "blank"),
    ...extras,
  );
  const { write, position } = row;
  const further = (part, edge, earlier) => view("more", { ...asked, write, position, part, edge, earlier });
  const notes = row.notes.map((note) => make("div.note", make("b", `Derived by ${note.producer}`), text(note)));
  const parts = content(row.parts, asked.user_id, further);
  return make(row.sought ? "article.message.sought" : "article.message", head, ...parts, ...notes);
}

/** By its speaker's own clock, as in a result. */
function clock(time, offset) {
  if (time === null) return "undated";
  const zone = offset ? (offset < 0 ? "-" : "+") + new Date(Math.abs(offset) * MINUTE_MS).toISOString().slice(11, 16) : "UTC";
  return `${when(time + offset * MINUTE_MS, { timeStyle: "medium" })} ${zone}`;
}
