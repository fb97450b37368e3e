// The panel of weights, which is also the legend of the bars.

import { byId, make } from "./elements.js";

// Neighbours in this order differ in hue, since they are neighbours in a bar.
const COLOURS = [
  "#2f6fde", "#f08c1d", "#b04fc4", "#1fa579", "#e0475b", "#39b5d8", "#c7a912", "#7163d9", "#8a6242",
  "#f17fb5", "#6aa82b", "#1c4f80", "#f4b183", "#0e7c86", "#a32848", "#8b97a8", "#b9a3f2", "#566b1f",
];
// A filter has no weight, but has a share in what it shows in the place of something else.
const FILTER_COLOUR = "#444b55";
const LIMIT = 1000;
const signals = new Map();

export function painted(element, name) {
  element.dataset.signal = name;
  element.style.setProperty("--signal", signals.get(name)?.colour ?? FILTER_COLOUR);
  return element;
}

export function showWeights(info, descriptions, onchange) {
  const changed = () => {
    showChanges();
    onchange();
  };
  signals.clear();
  const rows = Object.entries(info.weights).map(([name, own], index) => {
    const signal = { own, weight: own, colour: COLOURS[index % COLOURS.length] };
    signals.set(name, signal);
    return row(name, signal, descriptions[name], info.frozen, changed);
  });
  byId("weights").replaceChildren(...rows);
  if (info.frozen) byId("weights-note").textContent = "This server is frozen, so its weights cannot be changed.";
  byId("reset").onclick = () => {
    for (const signal of signals.values()) signal.set(signal.own);
    changed();
  };
}

/** The weights that differ from the server's. */
export function overrides() {
  const moved = [...signals].filter(([, signal]) => signal.weight !== signal.own);
  return Object.fromEntries(moved.map(([name, signal]) => [name, signal.weight]));
}

/** Fade the signals that gave no result anything. */
export function showActive(items) {
  for (const [name, signal] of signals) {
    signal.row.classList.toggle("idle", items.length > 0 && !items.some((item) => item.shares[name]));
  }
}

function row(name, signal, description, disabled, changed) {
  const reach = Math.min(LIMIT, Math.ceil(3 * Math.abs(signal.own)) || 3);
  const range = { min: signal.own < 0 ? -reach : 0, max: reach, step: reach > 10 ? 0.5 : 0.05 };
  const slider = Object.assign(make("input"), { type: "range", ...range, disabled, ariaLabel: `${name} slider` });
  const exact = { type: "number", min: -LIMIT, max: LIMIT, step: "any", required: true };
  const box = Object.assign(make("input"), { ...exact, disabled, ariaLabel: `${name} weight` });
  signal.row = painted(make("div.weight", make("span.name", make("i.swatch"), name), slider, box), name);
  signal.row.title = description;
  signal.set = (weight, source) => {
    signal.weight = weight;
    signal.row.classList.toggle("moved", weight !== signal.own);
    for (const input of [slider, box]) if (input !== source) input.value = weight;
  };
  signal.set(signal.own);
  slider.oninput = box.oninput = ({ target }) => {
    if (!target.validity.valid) return;
    signal.set(target.valueAsNumber, target);
    changed();
  };
  signal.row.onpointerenter = () => spotlight(name);
  signal.row.onpointerleave = () => spotlight(null);
  return signal.row;
}

function spotlight(name) {
  for (const share of byId("results").querySelectorAll("[data-signal]")) {
    share.classList.toggle("dim", name !== null && share.dataset.signal !== name);
  }
}

function showChanges() {
  const key = (name) => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name));
  const table = (name) => {
    const rewriter = /^rewriters\.(.*)/s.exec(name);
    return name === "reranker" ? name : rewriter ? `rewriters.${key(rewriter[1])}` : `signals.${key(name)}`;
  };
  const lines = Object.entries(overrides()).map(([name, weight]) => `${table(name)}.weight = ${weight}`);
  byId("changed").hidden = !lines.length;
  byId("toml").textContent = lines.join("\n");
}
