import { search, titlesOf } from "./api.js";
import { el, uniqueId } from "./dom.js";

const TYPING_PAUSE_MS = 120;

/** A search box for one user or item. `onPick` gets the id of a match, or else the text as typed. */
export function picker({ label, kind, placeholder, onPick }) {
  const [inputId, listId] = [uniqueId(), uniqueId()];
  const list = el("ul.options", { id: listId, role: "listbox", "aria-label": label, tabindex: -1, hidden: "" });
  const input = el("input", {
    id: inputId,
    role: "combobox",
    placeholder,
    maxlength: 256,
    autocomplete: "off",
    spellcheck: "false",
    "aria-autocomplete": "list",
    "aria-controls": listId,
    "aria-expanded": "false",
  });
  let chosen = { id: "", title: "" };
  let matches = [];
  let active = -1;
  let searches = 0;
  let timer;

  const shownText = () => chosen.title || chosen.id;

  function show(found) {
    matches = found;
    list.replaceChildren(...found.map(option));
    list.hidden = !found.length;
    input.setAttribute("aria-expanded", !list.hidden);
    point(-1);
  }

  function option(match) {
    const attributes = { id: uniqueId(), role: "option", onclick: () => pick(match) };
    return el("li", attributes, match.title || match.id, match.title && el("small", {}, match.id));
  }

  function point(index) {
    active = index;
    [...list.children].forEach((row, place) => row.setAttribute("aria-selected", place === index));
    input.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
    list.children[index]?.scrollIntoView({ block: "nearest" });
  }

  async function suggest(text) {
    const ticket = ++searches;
    const found = await search(kind, text).catch(() => []);
    if (ticket === searches) show(found);
    return found;
  }

  function close() {
    searches++;
    clearTimeout(timer);
    show([]);
    input.value = shownText();
  }

  function pick(match) {
    chosen = match;
    close();
    onPick(match.id);
  }

  async function pickTyped() {
    const text = input.value.trim();
    if (text === shownText()) return pick(chosen);
    const [best] = text ? await suggest(text) : [];
    // An unknown user is a new shopper, so only an exact id, or an e-mail address, stands for a match.
    pick(best && (kind === "item" || text.includes("@")) ? best : { id: text, title: "" });
  }

  input.onclick = () => {
    if (input.value !== shownText()) return;
    input.select();
    suggest("");
  };
  input.oninput = () => {
    clearTimeout(timer);
    point(-1);
    timer = setTimeout(() => suggest(input.value), TYPING_PAUSE_MS);
  };
  input.onblur = () => (input.value === shownText() ? close() : pickTyped());
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && list.hidden) suggest(input.value === shownText() ? "" : input.value);
    else if (step) point(active + step < 0 ? matches.length - 1 : (active + step) % matches.length);
    else if (event.key === "Enter") active < 0 ? pickTyped() : pick(matches[active]);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  };
  list.onmousedown = (event) => event.preventDefault(); // keeps the focus in the input

  async function set(id) {
    if (id === chosen.id) return;
    const named = (chosen = { id, title: "" });
    input.value = id;
    if (kind === "user" || !id) return;
    const title = await titlesOf([id]).then((titleOf) => titleOf(id), () => "");
    if (chosen === named && input.value === id) input.value = named.title = title || id;
  }

  return { element: el("div.picker", {}, el("label", { for: inputId }, label), input, list), set };
}
