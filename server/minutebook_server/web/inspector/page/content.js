// The texts and images of a result or a message.

import { button, byId, count, fill, focusOn, make } from "./elements.js";
import { view } from "./server.js";

const REMEMBERED_PICTURES = 200;
const urls = new Map();
const loaders = new WeakMap();
const inSight = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    inSight.unobserve(target);
    loaders.get(target)();
  }
});

/** `further(part, edge, earlier)` fetches what lies next to the excerpt of a long text. */
export function content(parts, user, further) {
  return parts.map((part, index) => (part.image ? picture(part.image, user) : text(part, further?.bind(null, index))));
}

export function text(excerpt, further) {
  const [before, after] = [true, false].map((earlier) => more(excerpt, earlier, further));
  return Object.assign(make("p.text", before, runs(excerpt), after), { dir: "auto" });
}

/** Every second piece of a run is a match. */
function runs(excerpt) {
  const draw = ({ pieces, code, hit }) => {
    const marked = pieces.map((piece, index) => (index % 2 ? make("mark", piece) : piece));
    return make((code ? "code" : "span") + (hit ? ".hit" : ""), ...marked);
  };
  return make("span", ...excerpt.runs.map(draw));
}

function more({ start, end, length }, earlier, further) {
  const left = earlier ? start : length - end;
  if (!left) return null;
  const extend = async () => {
    const next = await further(earlier ? start : end, earlier);
    if (!element.isConnected) return;
    const shown = runs(next);
    const pair = [shown, more(next, earlier, further)].filter(Boolean);
    element.replaceWith(...(earlier ? pair.reverse() : pair));
    focusOn(shown);
  };
  const element = button(".turn", extend, `Show more: ${count(left, "character")} ${earlier ? "before" : "after"} this`);
  return element;
}

/** An image needs the key, so it is fetched by script: once, and only when it comes into sight. */
function picture(digest, user) {
  const image = Object.assign(make("img"), { alt: "A stored image. Enlarge it" });
  const load = async (full) => (await view("image", { user_id: user, image: digest, full })).url;
  if (urls.has(digest)) image.src = urls.get(digest);
  else inSight.observe(image);
  loaders.set(image, async () => {
    image.src = await load(false);
    if (urls.size >= REMEMBERED_PICTURES) urls.clear();
    urls.set(digest, image.src);
  });
  const enlarge = async () => {
    fill(byId("full-size"), Object.assign(make("img"), { src: await load(true), alt: "The enlarged image" }));
    byId("actual-size").checked = false;
    byId("viewer").showModal();
  };
  return button(".picture", enlarge, image);
}

byId("viewer").onclose = ({ target }) => target.open || fill(byId("full-size"));
