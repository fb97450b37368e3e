// Runs the search that a place asks for. Results are shown with their own question, or not at all.

import { weightsOf } from "./address.js";
import { report } from "./banner.js";
import { byId } from "./elements.js";
import { bodyOf, questionOf } from "./question.js";
import { showHint, showResults } from "./results.js";
import { turns, view } from "./server.js";

const turn = turns();
/** The search on show, of one revision of the user's memory. `own` has its results under the server's weights. */
let last = {};

export function forgetSearch() {
  last = {};
}

/** Resolves to the terms that matched. What is on show already is searched again only if the memory has changed. */
export async function showSearch(place) {
  const [question, signal] = [questionOf(place), turn()];
  const isAsked = place.user && (place.q || place.image);
  if (question !== last.question) {
    last = { question };
    showHint(isAsked ? "Searching…" : place.user ? "Ask a question to see what ranks and why, or open a session." : "");
  }
  try {
    return isAsked ? await run(place, signal) : [];
  } catch (error) {
    if (signal.aborted) return [];
    forgetSearch();
    showHint("The search failed, so there are no results.");
    report(error);
    return [];
  }
}

async function run(place, signal) {
  const [body, weights] = [bodyOf(place), weightsOf(place)];
  const { revision } = await view("revision", { user_id: place.user }, signal);
  if (revision !== last.revision) last = { question: last.question, revision };
  const search = last;
  if (JSON.stringify(weights) === search.weights) return search.terms;
  search.weights = null;
  byId("results").ariaBusy = "true";
  search.own ??= await view("search", body, signal);
  const found = Object.keys(weights).length ? await view("search", { ...body, weights }, signal) : search.own;
  showResults(found, found === search.own ? null : search.own, place);
  search.weights = JSON.stringify(weights);
  return (search.terms = [...new Set(found.items.flatMap((item) => item.matched))]);
}
