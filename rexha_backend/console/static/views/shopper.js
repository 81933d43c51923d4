import { firstIds, post, titlesOf } from "../lib/api.js";
import { card, el, hint } from "../lib/dom.js";
import { count, joined } from "../lib/format.js";
import { pickingView } from "../lib/picking.js";
import { marked, signature } from "../lib/quotes.js";
import { fetchTree, treeCard } from "./tree.js";

const SIDES = { praise: "Likes", complaint: "Dislikes" };

async function profile(user) {
  const [about, top] = await Promise.all([post("v1/get-profile", { user_id: user }), fetchTree("user", user)]);
  const titleOf = await titlesOf(about.highlights.flatMap((one) => one.evidence).map((one) => one.item_id));

  const quote = (entry) =>
    el("blockquote.review", {}, el("p", {}, marked(entry)), signature(entry, titleOf(entry.item_id)));

  function taste({ label, polarity, evidence }) {
    const items = [...new Set(evidence.map((entry) => titleOf(entry.item_id)))];
    const point = el("span", {}, el(`span.chip.${polarity}`, {}, label), el("small", {}, joined(items)));
    return el("details.taste", {}, el("summary", {}, point), el("div.children", {}, evidence.map(quote)));
  }

  const sides = Object.entries(SIDES).map(([polarity, heading]) => {
    const tastes = about.highlights.filter((one) => one.polarity === polarity);
    return tastes.length > 0 && card(polarity, heading, tastes.map(taste));
  });
  const facts = joined(count(about.reviews, "review"), about.provisional && "provisional: still to be written");
  const overview = about.text || "No review of theirs says anything specific that may be shown.";
  return [
    el("section.card", {}, el("h2", {}, about.id), el("p.quiet", {}, facts), el("p.overview", {}, overview)),
    el("div.stack", {}, sides, treeCard("user", user, top, about.reviews)),
  ];
}

export const shopper = pickingView({
  name: "profiles",
  title: "What this shopper cares about",
  fields: { user: ["Shopper", "user", "Search shoppers"] },
  start: async ({ user }) => ({ user: user || (await firstIds("user"))[0] }),
  load: ({ user }) => (user ? profile(user) : hint("Pick a shopper.")),
});
