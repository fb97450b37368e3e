// Builds the page's elements. A string only ever becomes a text node.

const PAUSE_MS = 120;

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

export const fill = (element, ...children) => element.replaceChildren(...children.filter(Boolean));

/** An id is never cut, since two may differ anywhere. Quotes show a space at its edge. */
export const named = (id) => make("bdi.id", id === id.trim() ? id || "(no id)" : JSON.stringify(id));

export function count(number, noun, plural = `${noun}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
}

export function when(time, style = {}) {
  if (time === null) return "undated";
  return new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeZone: "UTC", ...style });
}

/** Focus the first of these that is still in sight. */
export function focusOn(...elements) {
  const target = elements.find((element) => element?.checkVisibility({ visibilityProperty: true }));
  if (target?.tabIndex < 0) target.tabIndex = -1;
  target?.focus();
}

/** Tab stops at one row of a long list, so that what follows it is near. Up, Down, Home and End choose the row. */
export function oneStop(list) {
  const controls = (row) => [row, ...row.children].filter((one) => one.matches("button, input:enabled"));
  const focused = () => [...list.children].find((row) => row.contains(document.activeElement));
  const settle = () => {
    const stop = focused() ?? list.querySelector("[aria-current]") ?? list.firstChild;
    for (const row of list.children) for (const one of controls(row)) one.tabIndex = row === stop ? 0 : -1;
  };
  new MutationObserver(settle).observe(list, { childList: true });
  list.addEventListener("focusin", settle);
  list.onkeydown = (event) => {
    const row = focused();
    const ends = event.target.matches("input") ? {} : { Home: list.firstChild, End: list.lastChild };
    const next = { ArrowUp: row?.previousSibling, ArrowDown: row?.nextSibling, ...ends }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    if (next) controls(next)[controls(row).indexOf(event.target)]?.focus();
  };
}

export function afterPause(action) {
  let timer;
  return (...values) => {
    clearTimeout(timer);
    timer = setTimeout(action, PAUSE_MS, ...values);
  };
}
