// What the page has to tell: above all else, and so always in sight.

import { byId } from "./elements.js";
import { hasKey } from "./server.js";

export function say(news = "") {
  byId("problem").hidden = true;
  byId("news").textContent = news;
}

export function complain(problem, canRetry = false) {
  say();
  byId("reason").textContent = problem;
  byId("retry").hidden = !canRetry;
  byId("problem").hidden = false;
}

export function report(error) {
  if (error.name === "AbortError") return;
  // Asking again does not mend a refusal, unless the server was only busy.
  if (error.status !== 401) return complain(error.message, !(error.status < 429));
  if (hasKey()) complain("The server does not know that key. Enter another.");
  else say();
  byId("desk").hidden = byId("lock").hidden = true;
  byId("unlock").hidden = false;
  byId("key").select();
}
