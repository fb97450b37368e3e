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
export const named = (id) => make("bdi", id || "(no id)");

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

export function afterPause(action) {
  let timer;
  return (...values) => {
    clearTimeout(timer);
    timer = setTimeout(action, PAUSE_MS, ...values);
  };
}
