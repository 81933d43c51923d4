import { go, link } from "../lib/address.js";
import { button, el } from "../lib/dom.js";
import { whole } from "../lib/format.js";
import { legend } from "../lib/shortcuts.js";
import { FILTERS } from "./coverage.js";
import { commit, working } from "./edits.js";
import { itemAfter, itemBefore, placeOf } from "./queue.js";

/** Approves the item, or passes over it. The last one leads back to the catalogue. */
export function queueBar({ item_id: id, title, status, seen }) {
  const [place, previous] = [placeOf(id), itemBefore(id)];

  async function onward() {
    const item = await itemAfter(id);
    return item ? link("item", { item }) : "#catalogue";
  }

  async function approve() {
    const changes = [{ action: "approve_item", item_id: id, seen }];
    await commit({ changes, subject: title || id, from: location.hash });
    return onward();
  }

  const needsApproval = status === "unreviewed" || status === "changed";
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
