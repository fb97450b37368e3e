// Joins the parts of the page: the key, the chosen user, and the search.

import { closeTranscript, markChosen, showSessions, showTranscript, showUsers } from "./browse.js";
import { byId, make } from "./elements.js";
import { showHint, showResults } from "./results.js";
import { Locked, forgetKey, hasKey, info, keepKey, newest, view } from "./server.js";
import { overrides, showWeights } from "./weights.js";

const PAUSE_MS = 120;
const askSearch = newest("search");
let user;
/** The search on show, and its results under the server's own weights. */
let shown = null;

async function start() {
  const [server, descriptions] = await Promise.all([info(), view("signals")]);
  const facts = [`version ${server.version}`, `profile ${server.profile}`, server.fingerprint.slice(0, 12)];
  byId("server").replaceChildren(...facts.map((fact) => make("span", fact)));
  byId("lock").hidden = !hasKey();
  byId("unlock").hidden = true;
  byId("desk").hidden = false;
  showWeights(server, descriptions, afterPause(weigh));
  const first = await listUsers();
  if (first === undefined) showHint("Nothing is stored yet. Send an Add, then reload this page.");
  else await choose(first);
}

const listUsers = () => showUsers(byId("user-filter").value.trim(), () => user, choose);
const open = (session, passage) => showTranscript(user, session, passage);

async function choose(id) {
  user = id;
  markChosen("users", id);
  showHint("");
  byId("query").focus();
  await Promise.all([showSessions(id, open), search()]);
}

async function search() {
  if (user === undefined) return;
  shown = null;
  askSearch.cancel();
  closeTranscript();
  const body = await readForm();
  if (!body.query.length) return showHint("Ask a question to see what ranks and why, or open a session.");
  const own = await askSearch(body);
  if (!own) return;
  shown = { body, own };
  await weigh();
}

async function weigh() {
  if (!shown) return;
  const { body, own } = shown;
  const weights = overrides();
  const changed = Object.keys(weights).length > 0;
  askSearch.cancel();
  const found = changed ? await askSearch({ ...body, weights }) : own;
  if (!found) return;
  byId("problem").hidden = true;
  showResults(found, changed ? own : null, body.user_id, open);
}

async function readForm() {
  const [text, [file]] = [byId("query").value, byId("picture").files];
  const query = text.trim() ? [{ type: "text", text }] : [];
  if (file) query.push({ type: "image_url", image_url: { url: await dataUrl(file) } });
  const options = byId("options").value.split("\n").filter((line) => line.trim());
  const [top_k, max_tokens] = ["top-k", "max-tokens"].map((id) => byId(id).valueAsNumber);
  return { user_id: user, query, options, top_k, max_tokens };
}

function dataUrl(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

function afterPause(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, PAUSE_MS);
  };
}

function report(error) {
  const locked = error instanceof Locked;
  byId("problem").textContent = locked ? "The server does not know that key." : error.message;
  byId("problem").hidden = locked && !hasKey();
  if (!locked) return;
  byId("desk").hidden = byId("lock").hidden = true;
  byId("unlock").hidden = false;
  byId("key").select();
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  report(event.reason);
});
addEventListener("click", () => byId("problem").toggleAttribute("hidden", true), { capture: true });
addEventListener("submit", (event) => event.preventDefault());
byId("unlock").onsubmit = () => {
  keepKey(byId("key").value);
  byId("key").value = "";
  return start();
};
byId("lock").onclick = () => {
  forgetKey();
  location.reload();
};
byId("search").onsubmit = search;
byId("no-picture").onclick = () => {
  byId("picture").value = "";
};
byId("user-filter").oninput = afterPause(listUsers);
byId("query").onkeydown = (event) => {
  // An input method's Enter chooses a character.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("search").requestSubmit();
};
start();
