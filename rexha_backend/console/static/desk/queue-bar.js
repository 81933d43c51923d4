import { go, link } from "../lib/address.js";
import { button, el } from "../lib/dom.js";
import { whole } from "../lib/format.js";
import { legend } from "../lib/shortcuts.js";
import { FILTERS } from "./coverage.js";
import { commit, working } from "./edits.js";
import { itemAfter, itemBefore, placeOf } from "./queue.js";

/** A text made of catalogue facts has no highlight to approve, and waits for the item's own approval. */
function factsAreWithheld({ approved_only: approvedOnly, preview, edits }) {
  const isApproved = edits.some(({ action, state }) => action === "approve_item" && state === "active");
  return approvedOnly && preview.full && !isApproved;
}

/** Approves the item, or passes over it. The last one leads back to the catalogue. */
export function queueBar(item) {
  const { item_id: id, title, status, seen, highlights } = item;
  const [place, previous] = [placeOf(id), itemBefore(id)];

  async function onward() {
    const next = await itemAfter(id);
    return next ? link("item", { item: next }) : "#catalogue";
  }

  async function approve() {
    const changes = [{ action: "approve_item", item_id: id, seen }];
    await commit({ changes, subject: title || id, from: location.hash });
    return onward();
  }

  const hasOnlyFacts = highlights.every((one) => one.withheld);
  const needsApproval = status === "unreviewed" || status === "changed" || (hasOnlyFacts && factsAreWithheld(item));
  const progress = place && [el("strong", {}, `${whole(place.number)} of ${whole(place.total)}`), el("small", {}, FILTERS[place.filter].name)];
  return el(
    "div.queue",
    { role: "group", "aria-label": "Queue" },
    el("div.place", {}, progress),
    legend(["J K", "move"], ["Enter", "quotes"]),
    el(
      "div.actions",
      {},
      previous && button("Previous", () => go(link("item", { item: previous })), { key: "P" }),
      button(needsApproval ? "Skip" : "Next", () => working(onward), { key: "N", look: needsApproval ? "plain" : "primary" }),
      needsApproval && button("Approve and next", () => working(approve), { key: "A", look: "primary" }),
    ),
  );
}
