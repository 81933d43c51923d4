// Shows the view that the address names. A view has:
//   blank        its fields in the address, with their defaults
//   start(last)  their values when its tab is clicked, given the last selection in any view
//   open()       gives { controls, load }. The controls stay, and `load(state)` gives what goes beneath them.
//   isSpoken     whether a screen reader is told of each result
import { catalogue } from "./desk/catalogue.js";
import { item } from "./desk/item.js";
import { log } from "./desk/log.js";
import { link, readAddress } from "./lib/address.js";
import { el } from "./lib/dom.js";
import { fill } from "./lib/fill.js";
import { onShortcut } from "./lib/shortcuts.js";
import { compare, explain } from "./views/explain.js";
import { shopper } from "./views/shopper.js";
import { status } from "./views/status.js";

const VIEWS = { catalogue, item, log, explain, compare, profiles: shopper, status };

const last = {};
let page = null;

function open(name) {
  page = { name, results: el(`div.results.${name}`), ...VIEWS[name].open() };
  if (VIEWS[name].isSpoken) page.results.setAttribute("aria-live", "polite");
  document.querySelector("main").replaceChildren(...page.controls, page.results);
  for (const tab of document.querySelectorAll("nav a")) {
    tab.setAttribute("aria-current", tab.hash === `#${name}` ? "page" : "false");
    if (tab.hash === `#${name}`) document.title = `${tab.textContent} · Rexha`;
  }
  scrollTo(0, 0);
}

function route() {
  const { path, fields } = readAddress();
  const asked = path === "profiles" && fields?.item && !fields.user ? "item" : path; // a link from 0.2.0
  const name = Object.hasOwn(VIEWS, asked) ? asked : "catalogue";
  if (page?.name !== name) open(name);
  const [view, { results, load }, address] = [VIEWS[name], page, location.hash];
  if (!load) return;
  fill(results, async () => {
    const given = fields ?? (await view.start?.(last)) ?? last;
    if (!fields && location.hash !== address) return [];
    const state = Object.fromEntries(Object.entries(view.blank).map(([key, blank]) => [key, given[key] ?? blank]));
    history.replaceState(null, "", link(name, state));
    Object.assign(last, state);
    return load(state);
  });
}

addEventListener("hashchange", route);
addEventListener("keydown", onShortcut);
route();
