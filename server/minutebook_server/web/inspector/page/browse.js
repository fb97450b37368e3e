// The lists of users and sessions, and a session's transcript.

import { button, byId, content, count, make, when } from "./elements.js";
import { newest } from "./server.js";

const PAGE_ROWS = 50;
const askUsers = newest("users");
const askSessions = newest("sessions");
const askMessages = newest("messages");
let resultsScroll = 0;

/** Returns the first user's id, if there is one. */
export async function showUsers(part, chosen, onchoose) {
  const draw = (row) => entry(row.user_id, count(row.messages, "message"), row.user_id === chosen(), onchoose);
  const rows = await fill(byId("users"), askUsers, { part }, draw, part ? "No user has such an id." : "None yet.");
  return rows[0]?.user_id;
}

export function showSessions(user, onopen) {
  const draw = (row) => entry(row.session_id, `${when(row.time)} · ${count(row.messages, "message")}`, false, onopen);
  byId("sessions").replaceChildren();
  return fill(byId("sessions"), askSessions, { user_id: user }, draw, "None.");
}

export function markChosen(list, id) {
  for (const one of byId(list).children) one.ariaCurrent = one.value === id ? "true" : null;
}

/** Opens at the message that holds `passage`, if one is given. */
export async function showTranscript(user, session, passage, start = 0) {
  const page = await askMessages({ user_id: user, session_id: session, passage, start });
  if (!page) return;
  const turn = (label, to) => button(".turn", () => showTranscript(user, session, null, Math.max(to, 0)), label);
  const messages = page.rows.map((row, index) => message(row, page.start + index, user));
  const head = make("div.head", make("h2", make("bdi", session)), button("", closeTranscript, "Back to the search"));
  const earlier = page.start > 0 ? [turn("Earlier messages", page.start - PAGE_ROWS)] : [];
  const later = page.more ? [turn("Later messages", page.start + page.rows.length)] : [];
  byId("transcript").replaceChildren(head, ...earlier, ...messages, ...later);
  showPane("transcript", session);
  const sought = page.place === null ? null : messages[page.place - page.start];
  sought?.classList.add("sought");
  (sought ?? head).scrollIntoView({ block: sought ? "center" : "nearest" });
}

export function closeTranscript() {
  askMessages.cancel();
  showPane("found", null);
}

function showPane(name, session) {
  const main = byId("found").parentElement;
  if (!byId("found").hidden) resultsScroll = main.scrollTop;
  for (const pane of ["found", "transcript"]) byId(pane).hidden = pane !== name;
  main.scrollTop = name === "found" ? resultsScroll : 0;
  markChosen("sessions", session);
}

function message(row, index, user) {
  const head = make("div.head", make("bdi.role", row.role), when(row.time, { timeStyle: "long" }));
  head.append(make("span.tokens", `message ${index + 1}, Add ${row.request + 1}`));
  const notes = row.notes.map((note) => make("p.text.note", make("b", `Derived by ${note.producer}`), note.text));
  return make("article.message", head, ...content(row.parts, user), ...notes);
}

function entry(id, detail, chosen, onchoose) {
  const element = button(".entry", () => onchoose(id), make("bdi", id || "(no id)"), make("small", detail));
  return Object.assign(element, { value: id, title: id, ariaCurrent: chosen ? "true" : null });
}

/** Fill a list with a page of rows, and a button for the next. */
async function fill(list, ask, body, draw, none, start = 0) {
  const page = await ask({ ...body, start });
  if (!page) return [];
  if (start) list.querySelector(".turn")?.remove();
  else list.replaceChildren(...(page.rows.length ? [] : [make("p.hint", none)]));
  list.append(...page.rows.map(draw));
  if (page.more) list.append(button(".turn", () => fill(list, ask, body, draw, none, start + PAGE_ROWS), "More"));
  return page.rows;
}
