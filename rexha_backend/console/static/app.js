// The address holds all state, as in #explain?user=u1&item=i2, so every view can be linked to.
import { post, search, titlesOf } from "./api.js";
import { el, failure, fill, link } from "./dom.js";
import { card, itemsNamedIn } from "./explanation.js";
import { picker } from "./picker.js";
import { profile } from "./profile.js";
import { watch } from "./status.js";

const RECOMMENDATIONS = 3;

async function cards(...calls) {
  const responses = await Promise.all(calls);
  const explanations = responses.flatMap((response) => response.explanations);
  const titleOf = await titlesOf(itemsNamedIn(explanations));
  const errors = responses.flatMap((response) => response.errors);
  const shown = [...explanations.map((one) => card(one, titleOf)), ...errors.map(failure)];
  return shown.length ? shown : hint("There is nothing left to recommend.");
}

const hint = (text) => el("p.hint.quiet", {}, text);
const explain = (user, item) => post("v1/explain", { user_id: user, item_ids: [item] });
const firstIds = async (kind) => (await search(kind)).map((match) => match.id);

// `fields` maps a name in the address to its label, kind and placeholder. `start` fills an empty view.
const VIEWS = {
  explain: {
    title: "Why does this item suit this shopper?",
    fields: { user: ["Shopper", "user", "A new shopper"], item: ["Item", "item", "Their top recommendations"] },
    start: async () => ({ user: (await firstIds("user"))[0] ?? "" }),
    load: ({ user, item }) =>
      cards(item ? explain(user, item) : post("v1/recommend", { user_id: user, count: RECOMMENDATIONS })),
  },
  compare: {
    title: "One item, two shoppers",
    fields: {
      item: ["Item", "item", "Search items"],
      user: ["First shopper", "user", "A new shopper"],
      other: ["Second shopper", "user", "A new shopper"],
    },
    async start() {
      const [[user = "", other = ""], [item = ""]] = await Promise.all([firstIds("user"), firstIds("item")]);
      return { item, user, other };
    },
    load: async ({ user, other, item }) =>
      item ? cards(explain(user, item), explain(other, item)) : hint("Pick an item."),
  },
  profiles: {
    title: "What the reviews say",
    fields: { user: ["Shopper", "user", "Search shoppers"], item: ["or item", "item", "Search items"] },
    oneAtATime: true,
    start: async () => ({ item: (await firstIds("item"))[0] ?? "" }),
    load: async ({ user, item }) =>
      user || item ? profile(user ? "user" : "item", user || item) : hint("Pick a shopper or an item."),
  },
  status: { title: "This server, now", fields: {}, open: watch },
};

let page = null;

function open(name) {
  const view = VIEWS[name];
  const results = el(`div.results.${name}`, view.load ? { "aria-live": "polite" } : {});
  const opened = { name, results, state: {} };
  opened.pickers = Object.entries(view.fields).map(([field, [label, kind, placeholder]]) => {
    const onPick = (id) => {
      if (page === opened) location.hash = link(name, { ...(!view.oneAtATime && opened.state), [field]: id });
    };
    return [field, picker({ label, kind, placeholder, onPick })];
  });
  const pickers = el("div.pickers", {}, opened.pickers.map(([, one]) => one.element));
  page = opened;
  document.querySelector("main").replaceChildren(el("h1", {}, view.title), pickers, results);
  for (const tab of document.querySelectorAll("nav a")) {
    tab.setAttribute("aria-current", tab.hash === `#${name}` ? "page" : "false");
    if (tab.hash === `#${name}`) document.title = `${tab.textContent} · Rexha`;
  }
  view.open?.(results);
}

function route() {
  const [path, query] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(VIEWS, path) ? path : "explain";
  if (page?.name !== name) open(name);
  const [view, current, address] = [VIEWS[name], page, location.hash];
  if (!view.load) return;
  fill(current.results, async () => {
    const given = new URLSearchParams(query ?? (await view.start()));
    if (location.hash !== address) return [];
    history.replaceState(null, "", link(name, given));
    for (const [field, one] of current.pickers) one.set((current.state[field] = given.get(field) ?? ""));
    return view.load(current.state);
  });
}

addEventListener("hashchange", route);
route();
