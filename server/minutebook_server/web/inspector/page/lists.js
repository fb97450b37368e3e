// The lists of users and of sessions, a page at a time.

import { NO_SESSION, go, here, openSession } from "./address.js";
import { afterPause, button, byId, count, fill, focusOn, make, named, oneStop, when } from "./elements.js";
import { turns, view } from "./server.js";

const LONG_START = 12;
const narrow = matchMedia("(max-width: 960px)");
const typed = () => ({ part: byId("user-filter").value.trim() });

const listUsers = pagedList("users", "No user to show.", (row) => {
  return entry(row.user_id, count(row.messages, "message"), chooseUser);
});
const listSessions = pagedList("sessions", "Nothing is stored for this user.", (row) => {
  const facts = [row.title, when(row.time), count(row.messages, "message")];
  return entry(row.session_id, facts.filter(Boolean).join(" · "), openSession);
});

export const showUsers = () => listUsers(typed());
export const showSessions = (user) => listSessions({ user_id: user });

export function markChosen() {
  const { user, session } = here();
  for (const [list, id] of Object.entries({ users: user, sessions: session })) {
    for (const one of byId(list).querySelectorAll(".entry")) one.ariaCurrent = one.value === id ? "true" : null;
  }
}

/** On a narrow screen the lists make way for what was chosen. */
export function foldLists() {
  if (narrow.matches) byId("lists").open = false;
}

function chooseUser(user) {
  go({ user, in: null, ...NO_SESSION });
  byId("query").focus();
}

function entry(id, detail, onchoose) {
  return Object.assign(button(".entry", () => onchoose(id), named(id), make("small", detail)), { value: id });
}

/** Ids that start alike are told apart by the rest, so the start that one shares with its likest is drawn faint. */
function fadeShared(entries) {
  for (const entry of entries) {
    const [name, others] = [entry.firstChild, entries.filter((other) => other !== entry)];
    const id = name.textContent;
    // To the end of a part, so that no word, number or character is split.
    const starts = [...id.matchAll(/[^\p{L}\p{M}\p{N}]+/gu)].map((gap) => id.slice(0, gap.index + gap[0].length));
    const shared = starts.findLast((start) => others.some((other) => other.firstChild.textContent.startsWith(start)));
    if (shared?.length >= LONG_START) fill(name, make("span.shared", shared), make("b", id.slice(shared.length)));
  }
}

function pagedList(name, none, draw) {
  const [list, turn] = [byId(name), turns()];
  let asked, start, drawn;
  oneStop(list);
  return async function show(body) {
    if (JSON.stringify(body) !== asked) {
      [asked, start, drawn] = [JSON.stringify(body), 0, null];
      fill(list);
    }
    const page = await view(name, { ...body, start }, turn());
    // A redraw between the press and the release of a button would swallow the click.
    if (JSON.stringify(page) === drawn) return page;
    drawn = JSON.stringify(page);
    const step = (label, to) => to !== null && button(".turn", () => ((start = to), show(body)), `${label} ${name}`);
    const focused = list.contains(document.activeElement) && document.activeElement;
    const entries = page.rows.map(draw);
    fadeShared(entries);
    fill(list, step("Newer", page.previous), ...entries, step("Older", page.next));
    if (!entries.length && !start) fill(list, make("p.hint", none));
    if (focused) focusOn(entries.find((one) => one.value === focused.value), entries[0], list);
    markChosen();
    return page;
  };
}

byId("user-filter").oninput = afterPause(showUsers);
byId("find-user").onsubmit = async () => {
  const { part } = typed();
  const ids = (await view("users", { part })).rows.map((row) => row.user_id);
  const whole = ids.filter((id) => id.toLowerCase() === part.toLowerCase());
  const meant = ids.includes(part) ? [part] : whole.length ? whole : ids;
  if (meant.length === 1) return chooseUser(meant[0]);
  const field = byId("user-filter");
  field.setCustomValidity(ids.length ? "Several users match: choose one from the list." : "No user has such an id.");
  field.reportValidity();
};
byId("user-filter").addEventListener("input", ({ target }) => target.setCustomValidity(""));
narrow.onchange = () => (byId("lists").open = byId("scales").open = !narrow.matches);
narrow.onchange();
