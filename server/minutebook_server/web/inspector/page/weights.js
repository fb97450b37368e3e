// The panel of weights, which is also the legend of the bars.

import { weightsOf } from "./address.js";
import { byId, fill, focusOn, make, oneStop } from "./elements.js";

// Neighbours in this order differ in hue, since they are neighbours in a bar.
const COLOURS = [
  "#2f6fde", "#f08c1d", "#b04fc4", "#1fa579", "#e0475b", "#39b5d8", "#c7a912", "#7163d9", "#8a6242",
  "#f17fb5", "#6aa82b", "#1c4f80", "#f4b183", "#0e7c86", "#a32848", "#8b97a8", "#b9a3f2", "#566b1f",
  "#d4530f", "#7fd6b0", "#6a2c91", "#e3cf6b", "#8fb4f0", "#c2188b", "#b5d65a", "#c99a9a", "#14532d",
];
// A filter has no weight, but has a share in what it shows in the place of something else.
const FILTER_COLOUR = "#6b7280";
const LIMIT = 1000;
const signals = new Map();
let descriptions = {};

export function painted(element, name) {
  element.dataset.signal = name;
  element.style.setProperty("--signal", signals.get(name)?.colour ?? FILTER_COLOUR);
  return element;
}

export const described = (name) => descriptions[name] || "It has no description.";

export function buildWeights(server, texts, onchange) {
  const changed = () => {
    const moved = [...signals].filter(([, signal]) => signal.weight !== signal.own);
    const weights = Object.fromEntries(moved.map(([name, signal]) => [name, signal.weight]));
    showProfile(weights);
    onchange(weights);
  };
  descriptions = texts;
  signals.clear();
  const rows = Object.entries(server.weights).map(([name, own], index) => {
    signals.set(name, { own, colour: COLOURS[index % COLOURS.length] });
    return row(name, signals.get(name), server.frozen, changed);
  });
  fill(byId("weights"), ...rows);
  byId("frozen").hidden = !server.frozen;
  byId("reset").onclick = () => {
    for (const signal of signals.values()) signal.set(signal.own);
    changed();
    focusOn(byId("scales").firstElementChild);
  };
}

export function showWeights(place) {
  const weights = weightsOf(place);
  for (const [name, signal] of signals) {
    const weight = weights[name] ?? signal.own;
    if (weight !== signal.weight) signal.set(weight);
  }
  showProfile(weights);
}

/** Set apart the signals that gave no result anything. */
export function showActive(items) {
  for (const [name, signal] of signals) {
    signal.row.classList.toggle("idle", items.length > 0 && !items.some((item) => item.shares[name]));
  }
}

function row(name, signal, isFrozen, changed) {
  const reach = Math.min(LIMIT, Math.ceil(3 * Math.abs(signal.own)) || 3);
  const input = (label, rest) => Object.assign(make("input"), { ariaLabel: label, ariaDescription: described(name), ...rest });
  const slider = input(`${name} slider`, { type: "range", step: reach > 10 ? 0.5 : 0.05, disabled: isFrozen });
  // Unlike a disabled box, a read-only one takes the focus, and so shows its description.
  const box = input(`${name} weight`, { type: "number", min: -LIMIT, max: LIMIT, step: "any", readOnly: isFrozen });
  signal.row = painted(make("div.weight", make("span.name", make("i.swatch"), name), slider, box), name);
  signal.set = (weight, source) => {
    signal.weight = box.placeholder = weight;
    signal.row.classList.toggle("moved", weight !== signal.own);
    if (source !== slider) {
      [slider.min, slider.max] = [Math.min(signal.own < 0 ? -reach : 0, Math.floor(weight)), Math.max(reach, weight)];
    }
    for (const one of [slider, box]) if (one !== source) one.value = weight;
  };
  signal.set(signal.own);
  slider.oninput = box.oninput = ({ target }) => {
    if (Number.isNaN(target.valueAsNumber)) return;
    const weight = Math.max(-LIMIT, Math.min(target.valueAsNumber, LIMIT));
    const isCut = weight !== target.valueAsNumber;
    signal.set(weight, isCut ? null : target);
    explain(name, isCut && `A weight lies between −${LIMIT} and ${LIMIT}, so ${weight} is used.`);
    changed();
  };
  box.onblur = () => signal.set(signal.weight);
  signal.row.onpointerenter = () => (explain(name), spotlight(name));
  signal.row.onpointerleave = () => spotlight(null);
  signal.row.addEventListener("focusin", () => explain(name));
  return signal.row;
}

function explain(name, instead) {
  fill(byId("about"), make("b", name), " ", instead || described(name));
}

function spotlight(name) {
  for (const share of byId("results").querySelectorAll(".bar [data-signal]")) {
    share.classList.toggle("dim", name !== null && share.dataset.signal !== name);
  }
}

function showProfile(weights) {
  const key = (name) => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name));
  const table = (name) => {
    const rewriter = /^rewriters\.(.*)/s.exec(name);
    return name === "reranker" ? name : rewriter ? `rewriters.${key(rewriter[1])}` : `signals.${key(name)}`;
  };
  const lines = Object.entries(weights).map(([name, weight]) => `${table(name)}.weight = ${weight}`);
  byId("changed").hidden = !lines.length;
  byId("moved").textContent = lines.length ? `(${lines.length} changed)` : "";
  byId("toml").textContent = lines.join("\n");
  byId("copy").textContent = "Copy";
}

oneStop(byId("weights"));
byId("copy").onclick = () => {
  getSelection().selectAllChildren(byId("toml"));
  // The newer clipboard API is withheld from a page that is served without TLS.
  byId("copy").textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl-C";
};
