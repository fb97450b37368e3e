// The place: all that says what the page shows. It is in the address's fragment, which no server or proxy is sent.

const WEIGHT = "weight.";

/** An object of strings. The history has its own copy, since a URL cannot spell every id. */
export const here = () => history.state ?? Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The changes that close a session. A null removes its name from the place. */
export const NO_SESSION = { session: null, at: null, start: null };

/** Take a step that Back undoes. */
export function go(changes) {
  const [place, address] = changed(changes);
  if (address === location.hash) history.replaceState(place, "", address);
  else history.pushState(place, "", address);
  dispatchEvent(new Event("moved"));
}

/** Amend this step. The caller redraws. */
export function amend(changes) {
  const [place, address] = changed(changes);
  history.replaceState(place, "", address);
}

export const openSession = (session, at = null) => go({ ...NO_SESSION, session, at });

export function weightsOf(place) {
  const names = Object.keys(place).filter((name) => name.startsWith(WEIGHT));
  return Object.fromEntries(names.map((name) => [name.slice(WEIGHT.length), parseFloat(place[name])]));
}

export function amendWeights(weights) {
  const old = Object.keys(weightsOf(here())).map((name) => [WEIGHT + name, null]);
  const now = Object.entries(weights).map(([name, weight]) => [WEIGHT + name, `${weight}`]);
  amend(Object.fromEntries([...old, ...now]));
}

function changed(changes) {
  const entries = Object.entries({ ...here(), ...changes }).filter(([, value]) => value !== null);
  return [Object.fromEntries(entries), `#${new URLSearchParams(entries)}`];
}
