// Runs the search that a place asks for. Results are shown with their own question, or not at all.

import { weightsOf } from "./address.js";
import { report } from "./banner.js";
import { byId } from "./elements.js";
import { bodyOf, questionOf } from "./question.js";
import { showHint, showResults } from "./results.js";
import { turns, view } from "./server.js";

const turn = turns();
/** The search on show. `own` has its results under the server's weights. */
let last = {};

export function forgetSearch() {
  last = {};
}

/** Resolves to the terms that matched. */
export function showSearch(place) {
  const [question, weights] = [questionOf(place), JSON.stringify(weightsOf(place))];
  if (question !== last.question) last = { question };
  if (weights !== last.weights) Object.assign(last, { weights, terms: run(place, last, turn()) });
  return last.terms;
}

async function run(place, search, signal) {
  if (!place.user || !(place.q || place.image)) {
    showHint(place.user ? "Ask a question to see what ranks and why, or open a session." : "");
    return [];
  }
  if (!search.own) showHint("Searching…");
  byId("results").ariaBusy = "true";
  try {
    const [body, weights] = [bodyOf(place), weightsOf(place)];
    search.own ??= await view("search", body, signal);
    const found = Object.keys(weights).length ? await view("search", { ...body, weights }, signal) : search.own;
    showResults(found, found === search.own ? null : search.own, place);
    return [...new Set(found.items.flatMap((item) => item.matched))];
  } catch (error) {
    if (signal.aborted) return [];
    forgetSearch();
    showHint("The search failed, so there are no results.");
    report(error);
    return [];
  }
}
