import { go, link, update } from "../lib/address.js";
import { post } from "../lib/api.js";
import { badge, button, el, hint, labelled } from "../lib/dom.js";
import { count, whole } from "../lib/format.js";
import { TYPING_PAUSE_MS } from "../lib/picker.js";
import { row } from "../lib/rows.js";
import { legend } from "../lib/shortcuts.js";
import { coverageCard, filterLinks, FILTERS } from "./coverage.js";
import { statusBadge } from "./describe.js";
import { PAGE, startQueue } from "./queue.js";
import { exportSheet, importButton } from "./sheet.js";

const SORTS = { reviews: "Most reviews", complaints: "Commonest complaints", title: "Title" };

const addressOf = (item) => link("item", { item: item.item_id });

function itemRow(item) {
  const title = el("a", { href: addressOf(item), "aria-keyshortcuts": "Enter" }, item.title || item.item_id);
  const badges = [
    item.blocked && badge("On the block list", "bad"),
    item.safety_reports > 0 && badge(count(item.safety_reports, "safety report"), "bad"),
    statusBadge(item.status),
  ];
  const chip = ({ label, polarity, reviewers }) =>
    el(`span.chip.${polarity}`, { title: `${count(reviewers, "reviewer")}, ${polarity}` }, label, el("b", {}, whole(reviewers)));
  const facts = [count(item.reviews, "review"), item.rejected > 0 && ` · ${count(item.rejected, "draft highlight")} dropped by checks`];
  return row(
    "li.entry",
    item.item_id,
    el("div.heading", {}, el("div", {}, el("h2", {}, title), el("small", {}, facts)), el("div.badges", {}, badges)),
    item.text && el("p.shown", {}, item.text),
    item.highlights.length > 0 && el("div.chips", {}, item.highlights.map(chip)),
  );
}

function pager(offset, { total, items }) {
  const turn = (text, key, to) => button(text, () => (update("catalogue", { offset: to }), scrollTo(0, 0)), { key });
  return el(
    "div.actions.pager",
    {},
    offset > 0 && turn("Previous page", "P", Math.max(0, offset - PAGE)),
    items.length > 0 && el("span.quiet", {}, `${whole(offset + 1)}–${whole(offset + items.length)} of ${whole(total)}`),
    offset + PAGE < total && turn("Next page", "N", offset + PAGE),
  );
}

function listing(state, offset, list) {
  const { name, meaning } = FILTERS[state.filter];
  const heading = el("h2", {}, name, el("span.quiet", {}, ` · ${whole(list.total)}`));
  const begin = list.items.length > 0 && button("Review one by one", () => go(addressOf(list.items[0])), { key: "S", look: "primary" });
  return el(
    "div.stack",
    {},
    el("div.heading", {}, el("div", {}, heading, el("small", {}, meaning ?? "What a new shopper reads, then the top highlights. Numbers count reviewers.")), begin),
    list.items.length ? el("ul.card.rows", {}, list.items.map(itemRow)) : hint(state.search ? "No matches" : "There are none."),
    pager(offset, list),
  );
}

function open() {
  let query = {};
  let timer;
  const search = el("input", { type: "search", placeholder: "Title or id", maxlength: 256, "aria-keyshortcuts": "/" });
  const find = () => (clearTimeout(timer), (timer = null), update("catalogue", { search: search.value, offset: 0 }));
  search.oninput = () => (clearTimeout(timer), (timer = setTimeout(find, TYPING_PAUSE_MS)));
  search.onkeydown = ({ key }) => key === "Enter" && (find(), search.blur());
  const options = Object.entries(SORTS).map(([value, name]) => el("option", { value }, name));
  const sort = el("select", { onchange: () => update("catalogue", { sort: sort.value, offset: 0 }) }, options);
  const sheet = [button("Export spreadsheet", () => exportSheet(query)), importButton()];

  async function load(state) {
    const asked = (query = { search: state.search, filter: state.filter, sort: state.sort });
    if (!timer) search.value = state.search; // else more has been typed since
    sort.value = state.sort;
    const offset = Number(state.offset) || 0;
    const list = await post("v1/list-items", { ...asked, offset, count: PAGE });
    if (asked === query) startQueue(asked, offset, list);
    const keys = legend(["/", "search"], ["J K", "move"], ["Enter", "open"]);
    return [el("div.stack.side", {}, coverageCard(list), filterLinks(list.coverage, state), keys), listing(state, offset, list)];
  }

  const heading = el("div.heading", {}, el("h1", {}, "Check what shoppers will read"), el("div.actions", {}, sheet));
  return { controls: [heading, el("div.tools", {}, labelled("Search", search), labelled("Sort by", sort))], load };
}

export const catalogue = { blank: { filter: "all", sort: "reviews", search: "", offset: 0 }, open };
