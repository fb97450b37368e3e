// Erasure. A dry run is shown first, and nothing goes until that is confirmed.

import { say } from "./banner.js";
import { byId, count, fill, make, named } from "./elements.js";
import { post, turns } from "./server.js";

const dialog = byId("erasure");
const turn = turns();

/** Resolves to what happened, in words, or to null if it was called off. */
export async function erase(user, name, what) {
  const ask = (dry_run, signal) => post("/erase", { user_id: user, ...name, dry_run }, signal);
  let [plan, agreed] = [await ask(true, turn()), null];
  // A session may grow while its dry run is being read.
  while (plan.erased.messages && JSON.stringify(plan) !== agreed) {
    const title = agreed ? `It has changed meanwhile. Still erase ${what}?` : `Erase ${what}?`;
    if (!(await confirmed(title, plan))) return null;
    [agreed, plan] = [JSON.stringify(plan), await ask(true)];
  }
  if (!plan.erased.messages) return "That had been erased already.";
  say("Erasing…");
  return `Erased ${tally((await ask(false)).erased)}.`;
}

function tally({ messages, images, notes, summaries }) {
  const others = [images && count(images, "image"), notes && count(notes, "note")];
  const all = [count(messages, "message"), ...others, summaries && count(summaries, "summary", "summaries")];
  return new Intl.ListFormat("en-GB").format(all.filter(Boolean));
}

function confirmed(title, { user_id, erased, messages }) {
  const rows = messages.map((one) => make("li", make("b", named(one.role)), " ", make("bdi", one.opening || "(no text)")));
  const unlisted = erased.messages - messages.length;
  byId("erasure-title").textContent = title;
  fill(
    byId("doomed"),
    make("p", `Nothing has gone yet. This would take ${tally(erased)} from `, make("b", named(user_id)), ", for good."),
    Object.assign(make("ul", ...rows, unlisted && make("li", `and ${unlisted} more`)), { tabIndex: 0 }),
  );
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      if (dialog.open) return;
      fill(byId("doomed"));
      resolve(dialog.returnValue === "erase");
    };
  });
}
