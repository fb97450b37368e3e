// The form of a search. Whatever shapes the results is named below the question, in sight.

import { NO_SESSION, go, here } from "./address.js";
import { complain } from "./banner.js";
import { button, byId, count, fill, make, named } from "./elements.js";

const form = byId("search");
const fields = [...form.querySelectorAll("[name]")];
/** By their names in the place. */
const CHIPS = {
  image: "image",
  in: "only session",
  speaker: "only speaker",
  since: "since",
  before: "before",
  options: "options",
  top_k: "top_k",
  max_tokens: "max_tokens",
};
/** An address has room only for an image's name. */
const pictures = new Map();
let shown = {};

/** Equal for two places that ask the same. */
export const questionOf = (place) => JSON.stringify(["user", "q", ...Object.keys(CHIPS)].map((name) => place[name]));
export const isFiltered = (place) => ["in", "speaker", "since", "before"].some((name) => name in place);

export function bodyOf(place) {
  const query = place.q ? [{ type: "text", text: place.q }] : [];
  if (place.image && !pictures.has(place.image)) {
    const problem = "An address cannot carry this search's image. Choose it again under Options, or remove it.";
    throw Object.assign(new Error(problem), { status: 422 });
  }
  if (place.image) query.push({ type: "image_url", image_url: { url: pictures.get(place.image) } });
  const options = place.options?.split("\n").filter((line) => line.trim());
  // What is no number goes as it is, for the server to say so.
  const [top_k, max_tokens] = [place.top_k, place.max_tokens].map((text) => Number(text) || text);
  const only = { session_id: place.in, speaker: place.speaker, since: place.since, before: place.before };
  return { user_id: place.user, query, options, top_k, max_tokens, only: isFiltered(place) ? only : null };
}

export function showQuestion(place) {
  // What is being typed stays, unless the step changed that field.
  for (const field of fields) if (place[field.name] !== shown[field.name]) field.value = place[field.name] ?? "";
  if (place.user !== shown.user) showOffers(null);
  shown = place;
  fill(byId("user"), place.user ? named(place.user) : "none yet");
  fill(byId("chips"), ...Object.keys(CHIPS).map((name) => name in place && chip(name, place[name])));
}

/** Given a page of the user's sessions. */
export function showOffers(page) {
  const questions = page?.questions ?? [];
  byId("gone").hidden = !page || page.rows.length > 0 || page.start > 0;
  fill(byId("session-ids"), ...(page?.rows ?? []).map((row) => make("option", row.session_id)));
  if (byId("questions").textContent === questions.join("")) return;
  fill(byId("questions"), ...questions.map((q) => button("", () => ask({ q }), q)));
}

function chip(name, value) {
  const remove = () => {
    ask({ [name]: null });
    byId("query").focus();
  };
  const thumb = name === "image" && pictures.has(value) && Object.assign(make("img"), { src: pictures.get(value), alt: "" });
  const element = button(".chip", remove, thumb, `${CHIPS[name]} `, make("b", named(value)), " ×");
  return Object.assign(element, { ariaLabel: `Remove ${CHIPS[name]} ${value}` });
}

function ask(changes) {
  const edited = fields.filter((field) => field.value !== (here()[field.name] ?? ""));
  const typed = Object.fromEntries(edited.map((field) => [field.name, field.value.trim() || null]));
  form.dispatchEvent(new Event("asked"));
  go({ ...typed, ...changes, ...NO_SESSION });
}

form.onsubmit = () => ask({});
form.addEventListener(
  "invalid",
  ({ target }) => {
    byId("extras").open = true;
    complain(`Nothing was searched. ${target.labels[0].textContent.trim()}: ${target.validationMessage}`);
  },
  { capture: true },
);
byId("picture").onchange = ({ target }) => {
  const [[file], reader] = [target.files, new FileReader()];
  const image = `${file.name}, ${count(file.size, "byte")}`;
  reader.onerror = () => complain("That file cannot be read. Choose another.");
  reader.onload = () => {
    pictures.set(image, reader.result);
    ask({ image });
  };
  reader.readAsDataURL(file);
  target.value = "";
};
byId("query").onkeydown = (event) => {
  // An input method's Enter chooses a character.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
};
