// A search's results, each with a bar of what every signal gave it.

import { openSession } from "./address.js";
import { content } from "./content.js";
import { button, byId, count, fill, make, named } from "./elements.js";
import { isFiltered } from "./question.js";
import { described, painted, showActive } from "./weights.js";

const SHOWN_TERMS = 16;
const LEAST_SHARE = 0.005;
const MOVE_MS = 300;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const figure = (number) => number.toFixed(2).replace("-", "−");
const signed = (number) => (number > 0 ? "+" : "") + figure(number);
const sideOf = (item, sign) => Object.entries(item.shares).filter(([, share]) => share * sign > 0);
const sizeOf = (side) => Math.abs(sum(side.map(([, share]) => share)));

export function showHint(hint) {
  fill(byId("tally"));
  fill(byId("results"), make("p.hint.empty", hint));
  byId("results").ariaBusy = null;
  showActive([]);
}

/** `before` is the same search under the server's own weights, if these are others. */
export function showResults(found, before, place) {
  const { items } = found;
  // One scale and one zero for all the bars, so that they can be compared.
  const [below, above] = [-1, 1].map((sign) => Math.max(0, ...items.map((item) => sizeOf(sideOf(item, sign)))));
  const scale = { below, span: below + above || 1 };
  const cards = items.map((item, index) => card(item, index, before, scale, place.user));
  fill(byId("tally"), ...tally(found, place));
  const notices = found.warnings.map((warning) => make("p.warning", warning));
  if (found.asked.length) notices.push(further(found.asked));
  if (found.withheld.length) notices.push(omissions(found.withheld));
  const none = isFiltered(place) ? "Nothing was found within the filters above." : "Nothing was found.";
  slide(byId("results"), [...notices, ...(items.length ? cards : [make("p.hint.empty", none)])]);
  byId("results").ariaBusy = null;
  showActive(items);
}

function tally({ items, terms }, { q }) {
  const matched = new Set(items.flatMap((item) => item.matched));
  const chips = terms.slice(0, SHOWN_TERMS).map((term) => {
    const title = matched.has(term) ? "A term of the query" : "No result has this term";
    return Object.assign(make(matched.has(term) ? "code.term" : "code.term.absent", term), { title });
  });
  const more = terms.length > SHOWN_TERMS ? [`and ${terms.length - SHOWN_TERMS} more`] : [];
  const size = `${count(items.length, "result")}, ${count(sum(items.map((item) => item.tokens)), "token")}`;
  return [make("span.size", `${size}, for `, q ? make("q", make("bdi", q)) : "the image"), ...chips, ...more];
}

function further(asked) {
  const rows = asked.map(({ rewriter, query }) => make("li", make("b", rewriter), " asked ", make("q", make("bdi", query))));
  return make("div.asked", make("ul", ...rows), glossary(asked.map((one) => `rewriters.${one.rewriter}`)));
}

function omissions(withheld) {
  const rows = withheld.map((one) => {
    const session = button(".link", () => openSession(one.session_id, one.id), named(one.session_id));
    const what = `${one.whole ? "a passage" : "part of a passage"} with score ${figure(one.score)}`;
    const why = make("p", make("b", one.filter), ` withheld ${what} in `, session, ": ", make("bdi", one.reason));
    return make("li", why, make("blockquote", make("bdi", one.text || "[image]")));
  });
  const summary = make("summary", `Withheld from the reader: ${count(withheld.length, "passage")}`);
  return make("details.withheld", summary, glossary(withheld.map((one) => `filters.${one.filter}`)), make("ul", ...rows));
}

function glossary(names) {
  return make("dl", ...[...new Set(names)].flatMap((name) => [make("dt", name), make("dd", described(name))]));
}

function card(item, index, before, scale, user) {
  const at = item.id.startsWith("summary-") ? null : item.id;
  const session = button(".link", () => openSession(item.session_id, at), named(item.session_id));
  session.title = "Show it in its session";
  const head = make(
    "div.head",
    make("span.rank", `${index + 1}`),
    before && movement(item, index, before.items),
    session,
    make("span.tokens", count(item.tokens, "token")),
    make("strong.score", figure(item.score)),
  );
  const reasons = (item.together ?? []).map(together);
  const element = make("article.result", head, bar(item, scale), legend(item), ...reasons, ...content(item.parts, user));
  element.dataset.id = item.id;
  return element;
}

function together({ filter, reason }) {
  const name = Object.assign(make("b", filter), { title: described(`filters.${filter}`) });
  return make("p.together", name, " put these passages together: ", make("bdi", reason));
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
    segment.title = `${name} ${signed(share)}: ${described(name)}`;
    element.append(segment);
    left += Math.abs(share);
  }
  return element;
}

function legend(item) {
  const shares = Object.entries(item.shares).filter(([, share]) => Math.abs(share) >= LEAST_SHARE);
  const entries = shares.sort(([, one], [, other]) => other - one).map(([name, share]) => {
    const entry = painted(make("span", make("i.swatch"), `${name} `, make("b", signed(share))), name);
    return Object.assign(entry, { title: described(name) });
  });
  const summary = make("summary.shares", ...entries, make("u", "What are these?"));
  return shares.length && make("details", summary, glossary(shares.map(([name]) => name)));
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
