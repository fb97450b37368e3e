// Erasure. A dry run is shown first, and nothing goes until that is confirmed.

import { say } from "./banner.js";
import { byId, count, fill, make, named } from "./elements.js";
import { message } from "./message.js";
import { post, turns, view } from "./server.js";

/** Either may strike just after the commit, as may the loss of the reply. */
const UNSURE_CODES = [undefined, "database_unavailable", "internal_error"];
const PAGE_ROWS = 50;
const dialog = byId("erasure");
const turn = turns();

/** Resolves to what happened, in words, or to null if nothing did. */
export async function erase(user_id, name, what) {
  const erased = { messages: 0, images: 0, notes: 0, summaries: 0 };
  let isUnsure = false;
  for (;;) {
    let isSending = false;
    try {
      const names = await agree(user_id, name, what);
      isUnsure = false;
      if (!names) return erased.messages ? `Erased ${tally(erased)}.` : null;
      let hidden = 0;
      for (const one of names) {
        say("Erasing…");
        isSending = true;
        const reply = await post("/erase", { user_id, ...one, dry_run: false });
        for (const kind in erased) erased[kind] += reply.erased[kind];
        hidden = reply.still_hidden?.length;
      }
      if (!erased.messages) return "That had been erased already.";
      return `Erased ${tally(erased)}.${hidden ? ` Still stored, and hidden: ${count(hidden, "message")}.` : ""}`;
    } catch (error) {
      if (error.name === "AbortError") return null;
      say();
      isUnsure ||= isSending && UNSURE_CODES.includes(error.code);
      const rest = erased.messages ? `Erased ${tally(erased)}, and then it failed.` : null;
      const title = isUnsure ? "The erasure was not confirmed, so the text may still be stored." : rest;
      const advice = make("p", `Try again to see what is left of ${what}.`);
      const reason = make("p.warning", error.message);
      if (!(await ask(title ?? "Nothing was erased.", ["Close", "Try again"], reason, title && advice))) return title;
    }
  }
}

/** Resolves to the names to erase, or to null if it was called off. `name` is last, so a new try still lists the others. */
async function agree(user_id, name, what) {
  const rehearse = (signal) => post("/erase", { user_id, ...name, dry_run: true }, signal);
  const signal = turn();
  let [plan, agreed, also] = [await rehearse(signal), null, []];
  // A session may grow while its dry run is being read.
  while (plan.erased.messages && JSON.stringify(plan) !== agreed) {
    const title = agreed ? `It has changed meanwhile. Still erase ${what}?` : `Erase ${what}?`;
    if (!(also = await confirmed(title, plan, agreed ? undefined : signal))) return null;
    [agreed, plan] = [JSON.stringify(plan), await rehearse()];
  }
  return plan.erased.messages ? [...also, name] : also;
}

/** Resolves to the names of the hidden messages that were ticked, or to null. */
async function confirmed(title, { user_id, erased, messages, still_hidden = [] }, signal) {
  const [doomed, hidden] = await Promise.all([messages, still_hidden].map((heads) => cards(user_id, heads, signal)));
  const boxes = hidden.map((card) => {
    const box = Object.assign(make("input"), { type: "checkbox", value: card.dataset.id });
    card.append(make("label.also", box, " Erase this too"));
    return box;
  });
  const unlisted = erased.messages - messages.length;
  const staying = `${count(still_hidden.length, "message")} that it covered will stay stored, and hidden from searches.`;
  const isAgreed = await ask(
    title,
    ["Cancel", "Erase for good"],
    make("p", `Nothing has gone yet. This would take ${tally(erased)} from `, make("b", named(user_id)), ", for good."),
    hidden.length && make("p", "This erases a request to forget. ", make("b", staying)),
    scroller(
      ...doomed,
      unlisted && make("p", `And ${count(unlisted, "more message")}.`),
      hidden.length && make("section.still-hidden", make("h3", "What stays stored and hidden, unless you tick it"), ...hidden),
    ),
    make("p.hint", "Backups and Postgres's own log may still hold the text."),
  );
  return isAgreed ? boxes.filter((box) => box.checked).map((box) => ({ id: box.value })) : null;
}

/** A dry run has only the opening of each message, and two may open alike. */
async function cards(user_id, heads, signal) {
  const rows = [];
  for (let start = 0; start < heads.length; start += PAGE_ROWS) {
    const adds = heads.slice(start, start + PAGE_ROWS).map((head) => [head.id, head.request_id]);
    rows.push(...(await view("named", { user_id, messages: Object.fromEntries(adds) }, signal)).rows);
  }
  return rows.map((row) => {
    const { session_id } = heads.find((head) => head.id === row.id);
    const card = message(row, { user_id }, make("span.where", "in session ", named(session_id)));
    card.dataset.id = row.id;
    return card;
  });
}

const scroller = (...children) => Object.assign(make("div.listed", ...children), { tabIndex: 0 });

function tally({ messages, images, notes, summaries }) {
  const others = [images && count(images, "image"), notes && count(notes, "note")];
  const all = [count(messages, "message"), ...others, summaries && count(summaries, "summary", "summaries")];
  return new Intl.ListFormat("en-GB").format(all.filter(Boolean));
}

/** Resolves to whether the second button was pressed. */
function ask(title, labels, ...children) {
  byId("erasure-title").textContent = title;
  [byId("leave").textContent, byId("proceed").textContent] = labels;
  fill(byId("doomed"), ...children);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      if (dialog.open) return;
      fill(byId("doomed"));
      resolve(dialog.returnValue === "proceed");
    };
  });
}
