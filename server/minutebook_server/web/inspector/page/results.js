// A search's results, each with a bar of what every signal gave it.

import { button, byId, content, count, make } from "./elements.js";
import { painted, showActive } from "./weights.js";

const SHOWN_TERMS = 16;
const LEAST_SHARE = 0.005;
const MOVE_MS = 300;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const figure = (number) => number.toFixed(2).replace("-", "−");
const signed = (number) => (number > 0 ? "+" : "") + figure(number);
const sideOf = (item, sign) => Object.entries(item.shares).filter(([, share]) => share * sign > 0);
const sizeOf = (side) => Math.abs(sum(side.map(([, share]) => share)));

export function showHint(hint) {
  byId("tally").replaceChildren();
  byId("results").replaceChildren(make("p.hint.empty", hint));
  showActive([]);
}

/** `before` is the same search under the server's own weights, if these are others. */
export function showResults(found, before, user, onopen) {
  const { items } = found;
  // One scale and one zero for all the bars, so that they can be compared.
  const [below, above] = [-1, 1].map((sign) => Math.max(0, ...items.map((item) => sizeOf(sideOf(item, sign)))));
  const scale = { below, span: below + above || 1 };
  const cards = items.map((item, index) => card(item, index, before, scale, user, onopen));
  byId("tally").replaceChildren(...tally(found));
  const notices = found.warnings.map((warning) => make("p.warning", warning));
  if (found.asked.length) notices.push(further(found.asked));
  if (found.withheld.length) notices.push(omissions(found.withheld, onopen));
  slide(byId("results"), [...notices, ...(items.length ? cards : [make("p.hint.empty", "Nothing was found.")])]);
  showActive(items);
}

function tally({ items, terms }) {
  const matched = new Set(items.flatMap((item) => item.matched));
  const chips = terms.slice(0, SHOWN_TERMS).map((term) => {
    const title = matched.has(term) ? "A term of the query" : "No result has this term";
    return Object.assign(make(matched.has(term) ? "code.term" : "code.term.absent", term), { title });
  });
  const more = terms.length > SHOWN_TERMS ? [`and ${terms.length - SHOWN_TERMS} more`] : [];
  const size = `${count(items.length, "result")}, ${count(sum(items.map((item) => item.tokens)), "token")}`;
  return [make("span.size", size), ...chips, ...more];
}

function further(asked) {
  const rows = asked.map(({ rewriter, query }) => make("li", make("b", rewriter), " asked ", make("q", make("bdi", query))));
  return make("ul.asked", ...rows);
}

function omissions(withheld, onopen) {
  const rows = withheld.map((one) => {
    const session = button(".link", () => onopen(one.session_id, one.id), make("bdi", one.session_id));
    const what = `${one.whole ? "a passage" : "part of a passage"} with score ${figure(one.score)}`;
    const why = make("p", make("b", one.filter), ` withheld ${what} in `, session, ": ", make("bdi", one.reason));
    return make("li", why, make("blockquote", make("bdi", one.text || "[image]")));
  });
  const summary = make("summary", `Withheld from the reader: ${count(withheld.length, "passage")}`);
  return make("details.withheld", summary, make("ul", ...rows));
}

function card(item, index, before, scale, user, onopen) {
  const session = button(".link", () => onopen(item.session_id, item.id), make("bdi", item.session_id));
  session.title = "Show it in its session";
  const head = make(
    "div.head",
    make("span.rank", `${index + 1}`),
    before && movement(item, index, before.items),
    session,
    make("span.tokens", count(item.tokens, "token")),
    make("strong.score", figure(item.score)),
  );
  const element = make("article.result", head, bar(item, scale), legend(item), ...content(item.parts, user));
  element.dataset.id = item.id;
  return element;
}

function movement(item, index, earlier) {
  // Passages merge into results, so this one may have been part of another.
  const was = earlier.findIndex((other) => other.id === item.id || other.passages.includes(item.id));
  if (was < 0) return make("span.move.up", "new");
  if (was === index) return null;
  const badge = was > index ? make("span.move.up", `▲ ${was - index}`) : make("span.move.down", `▼ ${index - was}`);
  badge.title = `Number ${was + 1} with the server's weights`;
  return badge;
}

function bar(item, { below, span }) {
  const percent = (size) => `${(100 * size) / span}%`;
  const element = make("div.bar");
  element.style.setProperty("--zero", percent(below));
  let left = below - sizeOf(sideOf(item, -1));
  for (const [name, share] of [...sideOf(item, -1), ...sideOf(item, 1)]) {
    const segment = painted(make(share < 0 ? "span.negative" : "span"), name);
    Object.assign(segment.style, { left: percent(left), width: percent(Math.abs(share)) });
    segment.title = `${name} ${signed(share)}`;
    element.append(segment);
    left += Math.abs(share);
  }
  return element;
}

function legend(item) {
  const shares = Object.entries(item.shares).filter(([, share]) => Math.abs(share) >= LEAST_SHARE);
  const entry = ([name, share]) => painted(make("span", make("i.swatch"), `${name} `, make("b", signed(share))), name);
  return make("p.shares", ...shares.sort(([, one], [, other]) => other - one).map(entry));
}

/** Replace a list's cards, and let those that stay glide to their new places. */
function slide(list, cards) {
  const tops = new Map([...list.children].map((old) => [old.dataset.id, old.offsetTop]));
  list.replaceChildren(...cards);
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const shifts = cards.map((one) => (one.dataset.id && tops.get(one.dataset.id) - one.offsetTop) || 0);
  cards.forEach((one, index) => {
    if (shifts[index]) one.animate({ translate: [`0 ${shifts[index]}px`, "0"] }, { duration: MOVE_MS, easing: "ease" });
  });
}
