import { badge, bar, button, card, el, hint } from "../lib/dom.js";
import { count, whole } from "../lib/format.js";
import { row } from "../lib/rows.js";
import { statusBadge } from "./describe.js";
import { make, undo } from "./edits.js";
import { quoteRow } from "./quote.js";
import { reword } from "./reword.js";

const SIDES = {
  praise: { heading: "Praise", tones: ["good", "bad"] },
  complaint: { heading: "Complaints", tones: ["bad", "good"] },
};

function actions(itemId, highlight, onReword) {
  const target = { item_id: itemId, highlight_id: highlight.id };
  const idsOf = (action) => highlight.edits.filter((edit) => edit.action === action).map((edit) => edit.id);

  function toggle(action, key, on, off, fields = {}) {
    const ids = idsOf(action);
    return ids.length ? button(off, () => undo(ids), { key }) : button(on, () => make({ action, ...target, ...fields }), { key });
  }

  const hide = toggle("hide", "H", "Hide", "Show again");
  if (highlight.hidden) return hide;
  const needsApproval = highlight.status !== "approved";
  return [
    needsApproval
      ? button("Approve", () => make({ action: "approve", ...target, seen: highlight.seen }), { key: "Y" })
      : idsOf("approve").length > 0 && button("Unapprove", () => undo(idsOf("approve")), { key: "Y" }),
    button("Reword", onReword, { key: "R" }),
    toggle("pin", "T", "Pin to top", "Unpin"),
    hide,
    highlight.reworded && button("Restore wording", () => undo(idsOf("reword"))),
  ];
}

function highlightRow(itemId, highlight, most) {
  const { polarity, reviewers, disputed_by: against } = highlight;
  const [agreeing, disputing] = SIDES[polarity].tones;
  const tally = el(
    "div.tally",
    {},
    el("small", {}, count(reviewers, "reviewer"), against > 0 && ` · ${whole(against)} ${against > 1 ? "disagree" : "disagrees"}`),
    bar([agreeing, reviewers / most], [disputing, against / most]),
  );
  const marks = [
    el(`span.chip.${polarity}`, {}, highlight.label),
    highlight.safety && badge("Safety", "bad"),
    highlight.pinned && badge("Pinned"),
    highlight.hidden ? badge("Hidden") : highlight.status !== "unreviewed" && statusBadge(highlight.status),
  ];
  const name = `${itemId} ${highlight.id}`;
  const wording = el(
    "div.wording",
    {},
    el("div.heading", {}, el("div.badges", {}, marks), tally),
    el("p.shown", {}, highlight.quoted ? el("q", {}, highlight.text) : highlight.text),
    highlight.original && el("small", {}, `Reworded from: ${highlight.original}`),
    highlight.withheld && !highlight.hidden && el("small.withheld", {}, highlight.withheld),
    el("div.actions", {}, actions(itemId, highlight, () => reword(itemId, highlight, wording))),
  );
  const quotes = el(
    "details",
    {},
    el("summary", { "aria-keyshortcuts": "Enter" }, count(highlight.quotes.length, "quote")),
    el("ul", {}, highlight.quotes.map((quote) => quoteRow(quote, name))),
  );
  return row(`li.highlight${highlight.hidden ? ".off" : ""}`, name, wording, quotes);
}

export function highlightCards({ item_id: itemId, highlights }) {
  if (!highlights.length) return hint("No review says anything specific that may be shown.");
  const most = Math.max(1, ...highlights.map((one) => one.reviewers + one.disputed_by));
  return Object.entries(SIDES).map(([polarity, { heading }]) => {
    const rows = highlights.filter((one) => one.polarity === polarity).map((one) => highlightRow(itemId, one, most));
    return rows.length > 0 && card(polarity, `${heading} · ${rows.length}`, el("ul.rows", {}, rows));
  });
}
