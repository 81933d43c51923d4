import { link } from "../lib/address.js";
import { bar, el } from "../lib/dom.js";
import { count, percent, whole } from "../lib/format.js";
import { approvalRule, STATUSES } from "./describe.js";

export const FILTERS = {
  all: { name: "All items" },
  unreviewed: { name: STATUSES.unreviewed.name, meaning: "Nobody has approved these yet." },
  changed: { name: STATUSES.changed.name, meaning: "These have new or different highlights since they were approved." },
  approved: { name: STATUSES.approved.name, meaning: "Every highlight of these is approved or hidden." },
  safety: { name: "Safety complaints", meaning: "A review of each reports a danger." },
  rejected: { name: "With dropped drafts", meaning: "Some draft highlights of these failed the automatic checks, and are never shown." },
  empty: { name: STATUSES.empty.name, meaning: "These have no reviews, or none that says anything specific." },
};

export function coverageCard({ coverage, approved_only: approvedOnly }) {
  const share = (number) => number / (coverage.items || 1);
  return el(
    "section.card.coverage",
    { "aria-label": "Coverage" },
    el("p", {}, el("strong", {}, whole(coverage.approved)), ` of ${count(coverage.items, "item")} approved`),
    bar(...Object.entries(STATUSES).map(([status, { tone }]) => [tone, share(coverage[status])])),
    el("small", {}, `${percent(share(coverage.with_highlights))} have highlights. ${approvalRule(approvedOnly)}`),
  );
}

export function filterLinks(coverage, state) {
  const links = Object.entries(FILTERS).map(([filter, { name, meaning }]) => {
    const attributes = {
      id: `filter-${filter}`,
      href: link("catalogue", { ...state, filter, offset: 0 }),
      title: meaning,
      "aria-current": filter === state.filter,
    };
    return el("a", attributes, name, el("span", {}, whole(filter === "all" ? coverage.items : coverage[filter])));
  });
  return el("div.filters", { role: "group", "aria-label": "Show" }, links);
}
