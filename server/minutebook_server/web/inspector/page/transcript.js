// An open session. It lies over the results, which so keep their place.

import { NO_SESSION, amend, go } from "./address.js";
import { say } from "./banner.js";
import { content, text } from "./content.js";
import { button, byId, fill, focusOn, make, named, when } from "./elements.js";
import { erase } from "./erase.js";
import { foldLists } from "./lists.js";
import { turns, view } from "./server.js";

const MINUTE_MS = 60_000;
const pane = byId("transcript");
const turn = turns();
let shown, opener, openedAt;

export function forgetSession() {
  shown = undefined;
}

/** `matching` resolves to the terms to mark. `reload` redraws the whole page; without it, nothing can be erased. */
export async function showSession(place, matching, reload) {
  const { user, session, at, start, q } = place;
  const key = user && session !== undefined ? JSON.stringify([user, session, at, start, q]) : null;
  if (key === shown) return;
  shown = key;
  const signal = turn();
  if (!key) return close();
  const back = button("", () => go(NO_SESSION), "Back to the search");
  const head = make("div.head", make("h2", named(session)), back);
  const hint = make("p.hint.empty", "Loading…");
  open(at, head, hint);

  const asked = { user_id: user, terms: await matching };
  const body = { ...asked, session_id: session, passage: at, start: Number(start ?? 0) };
  const page = await view("messages", body, signal).catch((error) => {
    hint.textContent = "This session could not be loaded.";
    if (!signal.aborted) forgetSession();
    throw error;
  });
  const step = (label, to) => to !== null && button(".turn", () => go({ at: null, start: `${to}` }), label);
  const eraser = (label, what, name) => reload && button(".link.erase", () => eraseHere(what, name), label);
  const eraseHere = async (what, name) => {
    const [top, news] = [pane.scrollTop, await erase(user, name, what)];
    if (!news) return;
    if (shown === key) amend("session_id" in name ? NO_SESSION : { at: null, start: `${page.start}` });
    const loaded = reload();
    say(news);
    await loaded;
    pane.scrollTop = top;
  };

  const messages = page.rows.map((row) => message(row, asked, eraser));
  const sought = messages.find((one) => one.matches(".sought"));
  if (messages.length) {
    const within = button(".link", () => (go({ in: session, ...NO_SESSION }), byId("query").focus()), "Search only here");
    back.before(...[within, eraser("Erase the session", "this session", { session_id: session })].filter(Boolean));
    hint.textContent = at && !sought ? "The result that led here is no longer stored." : "";
  } else {
    hint.textContent = "No messages are here. They may have been erased, or their user deleted.";
  }
  const steps = [step("Earlier messages", page.previous), ...messages, step("Later messages", page.next)];
  hint.after(...steps.filter(Boolean));
  if (!sought) return;
  focusOn(sought);
  hitIn(sought).scrollIntoView({ block: "center" });
}

/** The passage's rarest match, since a common one may be a screen away from the word that was wanted. */
function hitIn(sought) {
  const marks = [...sought.querySelectorAll(".hit mark")];
  const uses = (mark) => marks.filter((other) => other.textContent === mark.textContent).length;
  const [rarest] = marks.toSorted((one, other) => uses(one) - uses(other));
  return rarest ?? [".hit", "mark", ".head"].map((selector) => sought.querySelector(selector)).find(Boolean);
}

function open(at, head, hint) {
  if (!pane.contains(document.activeElement) && document.activeElement !== document.body) opener = document.activeElement;
  openedAt = at ?? openedAt;
  foldLists();
  fill(pane, head, hint);
  pane.hidden = false;
  byId("found").inert = true;
  focusOn(head.firstChild);
}

function close() {
  if (pane.hidden) return;
  const hadFocus = pane.contains(document.activeElement) || document.activeElement === document.body;
  pane.hidden = true;
  byId("found").inert = false;
  fill(pane);
  const result = [...byId("results").children].find((one) => openedAt && one.dataset.id === openedAt);
  if (hadFocus) focusOn(opener, result?.querySelector(".link"), byId("found"));
  opener = openedAt = undefined;
}

function message(row, asked, eraser) {
  const head = make(
    "div.head",
    make("bdi.role", row.role),
    make("span", clock(row.time, row.utc_offset)),
    // It is the number that a result gives, which counts through all the user's sessions.
    make("span.number", row.number ? `message ${row.number}` : "blank"),
    make(
      "span.erasers",
      eraser("Erase", "this message", { id: row.id }),
      eraser("Erase its Add", "the Add that brought this message", { request_id: row.request_id }),
    ),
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
