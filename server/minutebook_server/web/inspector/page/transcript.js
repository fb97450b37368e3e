// An open session. It lies over the results, which so keep their place.

import { NO_SESSION, amend, go } from "./address.js";
import { say } from "./banner.js";
import { button, byId, fill, focusOn, make, named } from "./elements.js";
import { erase } from "./erase.js";
import { foldLists } from "./lists.js";
import { message } from "./message.js";
import { turns, view } from "./server.js";

const pane = byId("transcript");
const turn = turns();
let shown, drawn, opener, openedAt;

export function forgetSession() {
  shown = undefined;
}

/**
 * It is read each time, and drawn again only if it has changed.
 * `matching` resolves to the terms to mark. `reload` redraws the whole page; without it, nothing can be erased.
 */
export async function showSession(place, matching, reload) {
  const { user, session, at, start, q } = place;
  const key = user && session !== undefined ? JSON.stringify([user, session, at, start, q]) : null;
  const [isNew, signal] = [key !== shown, turn()];
  shown = key;
  if (!key) return close();
  const back = button("", () => go(NO_SESSION), "Back to the search");
  const head = make("div.head", make("h2", named(session)), back);
  const hint = make("p.hint.empty", "Loading…");
  if (isNew) open(at, head, hint);

  const asked = { user_id: user, terms: await matching };
  const body = { ...asked, session_id: session, passage: at, start: Number(start ?? 0) };
  const page = await view("messages", body, signal).catch((error) => {
    if (signal.aborted) throw error;
    hint.textContent = "This session could not be loaded.";
    draw(head, hint);
    throw error;
  });
  if (JSON.stringify(page) === drawn) return;
  const isFirst = !drawn;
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

  const messages = page.rows.map((row) => {
    const own = eraser("Erase", "this message", { id: row.id });
    const add = eraser("Erase its Add", "the Add that brought this message", { request_id: row.request_id });
    return message(row, asked, make("span.erasers", own, add));
  });
  const sought = messages.find((one) => one.matches(".sought"));
  if (messages.length) {
    const within = button(".link", () => (go({ in: session, ...NO_SESSION }), byId("query").focus()), "Search only here");
    back.before(...[within, eraser("Erase the session", "this session", { session_id: session })].filter(Boolean));
    hint.textContent = at && !sought ? "The result that led here is no longer stored." : "";
  } else {
    hint.textContent = "No messages are here. They may have been erased, or their user deleted.";
  }
  draw(head, hint, step("Earlier messages", page.previous), ...messages, step("Later messages", page.next));
  drawn = JSON.stringify(page);
  if (!sought || !isFirst) return;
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

function draw(head, ...rest) {
  const [top, hadFocus] = [pane.scrollTop, pane.contains(document.activeElement)];
  drawn = null;
  fill(pane, head, ...rest);
  if (hadFocus) focusOn(head.firstChild);
  pane.scrollTop = top;
}

function open(at, head, hint) {
  if (!pane.contains(document.activeElement) && document.activeElement !== document.body) opener = document.activeElement;
  openedAt = at ?? openedAt;
  foldLists();
  draw(head, hint);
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
