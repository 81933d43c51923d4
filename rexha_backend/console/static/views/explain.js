import { firstIds, post, search, titlesOf } from "../lib/api.js";
import { hint } from "../lib/dom.js";
import { failure } from "../lib/fill.js";
import { pickingView } from "../lib/picking.js";
import { explanationCard } from "./explanation.js";

const RECOMMENDATIONS = 3;

/** The cards for one shopper: of an item, or else of their top recommendations. */
async function cards(user, item) {
  const [{ explanations, errors }, found] = await Promise.all([
    item
      ? post("v1/explain", { user_id: user, item_ids: [item] })
      : post("v1/recommend", { user_id: user, count: RECOMMENDATIONS }),
    user && search("user", user),
  ]);
  const isKnown = Boolean(found?.matches?.[0]?.exact);
  const named = explanations.flatMap((one) => [one, ...one.evidence]).map((one) => one.item_id);
  const titleOf = await titlesOf(named);
  const shown = [...explanations.map((one) => explanationCard(one, titleOf, isKnown)), ...errors.map(failure)];
  return shown.length ? shown : hint("There is nothing left to recommend.");
}

export const explain = pickingView({
  name: "explain",
  title: "Why does this item suit this shopper?",
  fields: { user: ["Shopper", "user", "A new shopper"], item: ["Item", "item", "Their top recommendations"] },
  start: async ({ user, item }) => ({ user: user ?? (await firstIds("user"))[0], item }),
  load: ({ user, item }) => cards(user, item),
});

export const compare = pickingView({
  name: "compare",
  title: "One item, two shoppers",
  fields: {
    item: ["Item", "item", "Search items"],
    user: ["First shopper", "user", "A new shopper"],
    other: ["Second shopper", "user", "A new shopper"],
  },
  async start(last) {
    const [users, items] = await Promise.all([firstIds("user"), firstIds("item")]);
    const user = last.user ?? users[0];
    return { item: last.item || items[0], user, other: last.other ?? users.find((id) => id !== user) };
  },
  load: ({ user, other, item }) =>
    item ? Promise.all([cards(user, item), cards(other, item)]) : hint("Pick an item."),
});
