import { link, update } from "../lib/address.js";
import { post } from "../lib/api.js";
import { badge, button, card, el, hint, warning } from "../lib/dom.js";
import { count, joined } from "../lib/format.js";
import { picker } from "../lib/picker.js";
import { fetchTree, treeCard } from "../views/tree.js";
import { blockWord } from "./block-word.js";
import { statusBadge } from "./describe.js";
import { highlightCards } from "./highlight.js";
import { editRow } from "./log.js";
import { previewCard } from "./preview.js";
import { queueBar } from "./queue-bar.js";
import { quoteRow } from "./quote.js";

const LATEST_EDITS = 8;

function heading(item) {
  const facts = joined(item.title && item.item_id, count(item.reviews, "review"), count(item.highlights.length, "highlight"));
  const badges = [item.blocked && badge("On the block list", "bad"), statusBadge(item.status)];
  return el(
    "div.heading.title",
    {},
    el("div", {}, el("h1", {}, item.title || item.item_id), el("p.quiet", {}, el("span.badges", {}, badges), facts)),
    el(
      "div.actions",
      {},
      button("Block a word", () => blockWord(item.item_id), { key: "W" }),
      el("a.button", { href: link("explain", { item: item.item_id }) }, "Try with a shopper"),
    ),
  );
}

async function itemPage(id) {
  const [item, top] = await Promise.all([post("v1/get-item", { item_id: id }), fetchTree("item", id)]);
  const reports = item.safety_reports;
  const edits = item.edits.slice(0, LATEST_EDITS).map((edit) => editRow(edit));
  return [
    heading(item),
    item.provisional && warning("These highlights are still being written, so they may change."),
    previewCard(item),
    el(
      "div.stack.findings",
      {},
      reports.length > 0 &&
        card("safety", count(reports.length, "safety report"), el("ul", {}, reports.map((one) => quoteRow(one, `safety ${id}`)))),
      highlightCards(item),
      treeCard("item", id, top, item.reviews),
      edits.length > 0 && card("history", "Latest edits", el("ul.rows", {}, edits)),
    ),
    queueBar(item),
  ];
}

function open() {
  const onPick = (id) => update("item", { item: id });
  const finder = picker({ label: "Go to an item", kind: "item", placeholder: "Go to an item…", onPick });
  const back = el("a.back", { href: "#catalogue", "aria-keyshortcuts": "C" }, "← Catalogue", el("kbd", { "aria-hidden": "true" }, "C"));
  let shown;

  async function load({ item: id }) {
    finder.set("");
    if (id !== shown) {
      // The focus would else pass to a row of the next item.
      if (document.activeElement.closest(".results")) document.activeElement.blur();
      scrollTo(0, 0);
    }
    shown = id;
    return id ? itemPage(id) : hint("Pick an item.");
  }

  return { controls: [el("div.crumbs", {}, back, finder.element)], load };
}

async function start({ item }) {
  return { item: item || (await post("v1/list-items", { count: 1 })).items[0]?.item_id };
}

export const item = { blank: { item: "" }, start, open };
