import { link, update } from "../lib/address.js";
import { post, titlesOf } from "../lib/api.js";
import { badge, button, el, hint } from "../lib/dom.js";
import { joined, moment } from "../lib/format.js";
import { row } from "../lib/rows.js";
import { describe } from "./describe.js";
import { undo } from "./edits.js";

const by = (caller) => caller && `by ${caller}`;

const ENDS = {
  active: (edit) => button("Undo", () => undo([edit.id]), { key: "U" }),
  undone: () => badge("Undone"),
  lapsed: () => badge("Lapsed", "neutral", "The reviews that it rested on are gone."),
};

/** With `titleOf`, the row also names its item. */
export function editRow(edit, titleOf) {
  const { item_id: item, undone_at: undoneAt } = edit;
  const subject = titleOf && item && el("a", { href: link("item", { item }), "aria-keyshortcuts": "Enter" }, titleOf(item));
  const undoing = undoneAt && `undone ${moment(undoneAt)} ${by(edit.undone_by)}`;
  const notes = el("small", {}, subject && [subject, " · "], joined(moment(edit.time), by(edit.caller), undoing));
  const what = el("div", {}, el("p", {}, describe(edit)), notes);
  return row(`li.edit${edit.state === "active" ? "" : ".off"}`, `edit ${edit.id}`, what, ENDS[edit.state](edit));
}

async function load(state) {
  const before = Number(state.before) || 0;
  const { edits, next } = await post("v1/list-edits", { before });
  if (!edits.length) return hint("Nothing has been edited yet. Begin with the ", el("a", { href: "#catalogue" }, "catalogue"), ".");
  const titleOf = await titlesOf(edits.map((edit) => edit.item_id));
  const turn = (text, key, to) => button(text, () => (update("log", { before: to }), scrollTo(0, 0)), { key });
  return [
    el("ul.card.rows", {}, edits.map((edit) => editRow(edit, titleOf))),
    el("div.actions.pager", {}, before > 0 && turn("Newest", "P", 0), next > 0 && turn("Older", "N", next)),
  ];
}

export const log = {
  blank: { before: 0 },
  start: () => ({}),
  open: () => ({ controls: [el("h1", {}, "Every edit, and who made it")], load }),
};
