// Makes and undoes edits. Whatever is done here is announced, with a button that reverses it.
import { go, reload } from "../lib/address.js";
import { post } from "../lib/api.js";
import { button } from "../lib/dom.js";
import { joined } from "../lib/format.js";
import { reportFailure, toast } from "../lib/toast.js";
import { summarise } from "./describe.js";

const MAX_EDITS = 1000; // in one call
const FIELDS = {
  approve: ["item_id", "highlight_id"],
  approve_item: ["item_id"],
  reword: ["item_id", "highlight_id", "text", "label"],
  pin: ["item_id", "highlight_id"],
  hide: ["item_id", "highlight_id"],
  block_quote: ["review_id", "quote"],
  block_review: ["review_id"],
  block_word: ["word", "item_id"],
};

/** The change that would make an edit again. */
const changeFor = (edit) =>
  Object.fromEntries(["action", ...FIELDS[edit.action]].filter((name) => edit[name]).map((name) => [name, edit[name]]));

async function inParts(path, field, values) {
  const all = { edits: [], warnings: [] };
  for (let first = 0; first < values.length; first += MAX_EDITS) {
    const { edits, warnings = [] } = await post(path, { [field]: values.slice(first, first + MAX_EDITS) });
    all.edits.push(...edits.filter((edit) => edit.id)); // one without an id has saved nothing
    all.warnings.push(...warnings);
  }
  return all;
}

/** Undoes the edits with `ids`, and makes `changes`. It throws, for a form that shows its own errors. */
export async function commit({ changes = [], ids = [], ...announcement }) {
  const { edits: undone } = await inParts("v1/undo-edits", "ids", ids);
  const { edits: made, warnings } = await inParts("v1/apply-edits", "edits", changes);
  announce({ made, undone, warning: warnings[0]?.message, ...announcement });
}

/** `subject` names the item, for when it is no longer on the page. Reversing goes back to the address `from`. */
export function announce({ made, undone, subject, from, warning, isReversal = false }) {
  if (!made.length && !undone.length) return toast("done", warning || "Nothing has changed.");
  const reversal = { changes: undone.map(changeFor), ids: made.map((edit) => edit.id), subject };
  const reverse = () =>
    working(async () => {
      await commit({ ...reversal, isReversal: !isReversal });
      return from;
    });
  const action = isReversal ? button("Redo", reverse) : button("Undo", reverse, { key: "U" });
  toast("done", joined(warning, summarise(made, undone), subject), action);
}

/** Runs one task at a time, and then shows the address that it gives, or else the same view afresh. */
export async function working(task) {
  const main = document.querySelector("main");
  if (main.hasAttribute("aria-busy")) return;
  main.setAttribute("aria-busy", "true");
  const before = location.hash;
  const address = await task().catch(reportFailure);
  main.removeAttribute("aria-busy");
  address && location.hash === before ? go(address) : reload();
}

export const make = (change) => working(() => commit({ changes: [change] }));

export const undo = (ids) => working(() => commit({ ids }));
