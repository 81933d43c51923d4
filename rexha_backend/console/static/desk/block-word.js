import { reload } from "../lib/address.js";
import { ask } from "../lib/dialog.js";
import { el, labelled } from "../lib/dom.js";
import { commit } from "./edits.js";

/** Asks for the word, and offers the text that is selected on the page. */
export async function blockWord(itemId) {
  const input = el("input", { value: String(getSelection()).trim(), maxlength: 256, required: "" });
  const content = [
    el("p.quiet", {}, "No quote or text that contains it will be shown, for any item."),
    labelled("Word or phrase", input),
  ];
  const onAccept = () => commit({ changes: [{ action: "block_word", word: input.value, item_id: itemId }] });
  if (await ask({ title: "Block a word", content, accept: "Block", onAccept })) reload();
}
