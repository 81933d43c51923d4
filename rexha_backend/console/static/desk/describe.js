// The desk's words for edits and statuses.
import { badge } from "../lib/dom.js";
import { count } from "../lib/format.js";

// A lapsed edit may have lost its words, and a highlight its label.
const quoted = (text, otherwise) => (text ? `“${text}”` : otherwise);
const highlight = ({ label }) => quoted(label, "a highlight");

const ACTIONS = {
  approve: (edit) => `Approved ${highlight(edit)}`,
  approve_item: () => "Approved all highlights",
  reword: (edit) => (edit.text ? `Reworded ${highlight(edit)}: reviewers say “${edit.text}”` : `Relabelled ${highlight(edit)}`),
  pin: (edit) => `Pinned ${highlight(edit)}`,
  hide: (edit) => `Hid ${highlight(edit)}`,
  block_quote: ({ quote }) => `Blocked the quote ${quoted(quote, "of a review")}`,
  block_review: ({ review_id }) => `Blocked the review ${review_id}`,
  block_word: ({ word }) => `Blocked ${quoted(word, "a word")} everywhere`,
};

export const describe = (edit) => ACTIONS[edit.action](edit);

export function summarise(made, undone) {
  if (made.length + undone.length === 1) return made.length ? describe(made[0]) : `Undone: ${describe(undone[0])}`;
  const parts = [made.length && `${count(made.length, "edit")} made`, undone.length && `${count(undone.length, "edit")} undone`];
  return parts.filter(Boolean).join(", ");
}

export const STATUSES = {
  approved: { name: "Approved", tone: "good" },
  changed: { name: "Changed since approval", tone: "warn" },
  unreviewed: { name: "Unreviewed", tone: "neutral" },
  empty: { name: "No highlights", tone: "none" },
};

export const statusBadge = (status) => badge(STATUSES[status].name, STATUSES[status].tone);

export const approvalRule = (approvedOnly) =>
  approvedOnly ? "Shoppers see only what is approved." : "Shoppers also see highlights that are not yet approved.";
