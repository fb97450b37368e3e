// Builds the page's elements. A string only ever becomes a text node.

import { view } from "./server.js";

export const byId = (id) => document.getElementById(id);

/** An element from "tag.class.class". */
export function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.filter(Boolean));
  return element;
}

export function button(selector, onclick, ...children) {
  return Object.assign(make(`button${selector}`, ...children), { type: "button", onclick });
}

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function when(time, style = {}) {
  if (time === null) return "undated";
  return new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeZone: "UTC", ...style });
}

/** The parts of a message or a result. Every second piece of a text is a match. */
export function content(parts, user) {
  return parts.flatMap((part) => {
    if (part.image) return picture(part.image, user);
    const text = make("p.text", ...part.pieces.map((piece, index) => (index % 2 ? make("mark", piece) : piece)));
    text.dir = "auto";
    return part.left_out ? [text, make("p.hint", `and ${count(part.left_out, "more character")}`)] : text;
  });
}

const REMEMBERED_PICTURES = 200;
const urls = new Map();
const loaders = new WeakMap();
const inSight = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    inSight.unobserve(target);
    loaders.get(target)();
  }
});

/** An image needs the key, so it is fetched by script: once, and only when it comes into sight. */
function picture(digest, user) {
  const image = Object.assign(make("img"), { alt: "A stored image" });
  if (urls.has(digest)) image.src = urls.get(digest);
  else inSight.observe(image);
  loaders.set(image, async () => {
    image.src = (await view("image", { user_id: user, image: digest })).url;
    if (urls.size >= REMEMBERED_PICTURES) urls.clear();
    urls.set(digest, image.src);
  });
  return button(".picture", () => image.classList.toggle("large"), image);
}
