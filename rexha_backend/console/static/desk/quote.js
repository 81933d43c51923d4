import { badge, button, el } from "../lib/dom.js";
import { marked, signature, wholeReview } from "../lib/quotes.js";
import { row } from "../lib/rows.js";
import { make, undo } from "./edits.js";

function actions({ review_id, quote, blocked, blocked_by: blocker }) {
  if (blocked) {
    return blocker
      ? [badge("Blocked", "bad"), button("Unblock", () => undo([blocker]), { key: "Q" })]
      : badge("On the block list", "bad");
  }
  return [
    quote && button("Block quote", () => make({ action: "block_quote", review_id, quote }), { key: "Q" }),
    button("Block review", () => make({ action: "block_review", review_id }), { key: "X" }),
  ];
}

/** One quote, which opens to its whole review. `parent` is the name of what it supports. */
export function quoteRow(entry, parent) {
  const review = el("div.whole", {}, wholeReview(entry.review_title, entry.review_text));
  return row(
    `li.review${entry.blocked ? ".off" : ""}`,
    `${parent} ${entry.review_id} ${entry.quote}`,
    entry.quote ? el("p", {}, marked(entry)) : review,
    el("div.heading", {}, signature(entry), el("div.actions", {}, actions(entry))),
    entry.quote && el("details", {}, el("summary", { "aria-keyshortcuts": "Enter" }, "Whole review"), review),
  );
}
