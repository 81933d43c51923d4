import { card, el } from "../lib/dom.js";
import { approvalRule } from "./describe.js";

const sample = (name, caption, text) => text && el(`div.${name}`, {}, el("small", {}, caption), el("p", {}, text));

/** The item's texts as a new shopper gets them, with the edits applied. */
export function previewCard({ preview, summary, status, approved_only: approvedOnly }) {
  return card(
    "preview",
    "What a new shopper sees",
    sample("as-label", "Label, for a carousel", preview.label),
    sample("as-short", "Short text", preview.short),
    sample("as-full", "Full text", preview.full),
    preview.full && el("small", {}, "The generator may word the same points differently. Explain shows its text."),
    preview.full ? el("small", {}, preview.disclosure) : el("p.quiet", {}, preview.notice || "Nothing."),
    summary && el("details", {}, el("summary", {}, "Summary of the reviews"), el("p.overview", {}, summary)),
    preview.full && status !== "approved" && el("small.rule", {}, approvalRule(approvedOnly)),
  );
}
