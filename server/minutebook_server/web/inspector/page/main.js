// Draws the place that the address names, and keeps what it shows of the server up to date.

import { amend, amendWeights, here } from "./address.js";
import { report, say } from "./banner.js";
import { afterPause, byId, fill, make } from "./elements.js";
import { foldLists, markChosen, showSessions, showUsers } from "./lists.js";
import { showOffers, showQuestion } from "./question.js";
import { forgetSearch, showSearch } from "./search.js";
import { forgetKey, hasKey, info, keepKey, turns, view } from "./server.js";
import { forgetSession, showSession } from "./transcript.js";
import { buildWeights, showWeights } from "./weights.js";
import { showWelcome } from "./welcome.js";

const turn = turns();
let server, setup;

async function start() {
  [server, setup] = await Promise.all([info(), view("setup", {})]);
  const reach = (setup.user && `key for ${setup.user}`) || (setup.prefix && `key for ${setup.prefix}…`);
  const facts = [`version ${server.version}`, `profile ${server.profile}`, server.fingerprint.slice(0, 12)];
  const limits = [reach, setup.read_only && "read-only key"].filter(Boolean);
  fill(byId("server"), ...facts.map((fact) => make("span", fact)), ...limits.map((limit) => make("bdi.reach", limit)));
  byId("lock").hidden = !hasKey();
  byId("unlock").hidden = true;
  byId("desk").hidden = false;
  buildWeights(server, setup.descriptions, afterPause(weigh));
  byId("query").focus();
  await reload();
}

function reload() {
  forgetSearch();
  forgetSession();
  return show();
}

function show() {
  if (byId("desk").hidden) return;
  const place = here();
  say();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close("");
  document.title = [place.session, place.q, place.user, "Minutebook inspector"].filter(Boolean).join(" · ");
  showQuestion(place);
  showWeights(place);
  markChosen();
  return refresh();
}

function weigh(weights) {
  amendWeights(weights);
  say();
  // A step that was taken during the pause has put the old weights back in their boxes.
  showWeights(here());
  showSearch(here());
}

/** Others add and erase meanwhile, and the server may have been started again with other weights. */
function refresh() {
  if (byId("desk").hidden) return;
  const place = here();
  info(turn()).then((now) => JSON.stringify(now) === JSON.stringify(server) || start());
  if (place.user) showSessions(place.user).then(showOffers);
  showUsers().then(({ rows: [first] }) => {
    if (here().user || byId("user-filter").value) return;
    if (!first) return showWelcome(setup);
    amend({ user: first.user_id });
    return show();
  });
  return showSession(place, showSearch(place), setup.read_only ? null : reload);
}

addEventListener("moved", () => (forgetSession(), show()));
addEventListener("popstate", show);
addEventListener("focus", refresh);
addEventListener("submit", (event) => event.target.method === "dialog" || event.preventDefault());
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  report(event.reason);
});
byId("search").addEventListener("asked", () => {
  forgetSearch();
  foldLists();
});
byId("unlock").onsubmit = () => {
  keepKey(byId("key").value);
  byId("key").value = "";
  return start();
};
byId("lock").onclick = () => {
  forgetKey();
  location.reload();
};
byId("retry").onclick = start;
byId("refresh").onclick = reload;
start();
