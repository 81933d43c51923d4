import { search, titlesOf } from "./api.js";
import { el, uniqueId } from "./dom.js";
import { count } from "./format.js";

export const TYPING_PAUSE_MS = 150;

/** A search box for one user or item. `onPick` gets the id of a match, or a shopper's id as typed. */
export function picker({ label, kind, placeholder, onPick }) {
  const list = el("ul", { id: uniqueId(), role: "listbox", "aria-label": label, tabindex: -1 });
  const note = el("small", { role: "status" });
  // Pressing the mouse on it must leave the focus in the input.
  const popup = el("div.options", { hidden: "", onmousedown: (event) => event.preventDefault() }, list, note);
  const input = el("input", {
    id: uniqueId(),
    role: "combobox",
    placeholder,
    maxlength: 256,
    autocomplete: "off",
    spellcheck: "false",
    "aria-autocomplete": "list",
    "aria-controls": list.id,
    "aria-expanded": "false",
  });
  let chosen = { id: "" };
  let matches = [];
  let active = -1;
  let searches = 0;
  let timer;

  const shownText = () => chosen.title || chosen.id;

  function show(found, remark = "") {
    matches = found;
    list.replaceChildren(...found.map(option));
    note.textContent = remark;
    popup.hidden = !found.length && !remark;
    input.setAttribute("aria-expanded", !popup.hidden);
    point(-1);
  }

  function option(match) {
    const detail = kind === "user" ? count(match.reviews, "review") : match.title && match.id;
    const attributes = { id: uniqueId(), role: "option", onclick: () => pick(match) };
    return el("li", attributes, match.title || match.id, detail && el("small", {}, detail));
  }

  function point(index) {
    active = index;
    [...list.children].forEach((row, place) => row.setAttribute("aria-selected", place === index));
    input.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
    list.children[index]?.scrollIntoView({ block: "nearest" });
  }

  /** Resolves to the matches, or to undefined when the search has failed. */
  async function suggest(text) {
    clearTimeout(timer);
    const ticket = ++searches;
    const { matches: found, more, message } = await search(kind, text).catch((error) => error);
    const remark = message ?? (more ? "There are more. Keep typing to narrow them." : found.length ? "" : "No matches");
    if (ticket === searches) show(found ?? [], remark);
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
    if (!text) return pick({ id: "" });
    const found = await suggest(text);
    if (input.value.trim() !== text) return;
    // An unknown user is a new shopper, so a part of an id does not stand for a match.
    const best = kind === "item" ? found?.[0] : found && (found.find((one) => one.exact) ?? { id: text });
    if (best) pick(best);
    else if (document.activeElement !== input) close();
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
    if (event.key === "Tab" && active >= 0) return pick(matches[active]);
    if (step && !matches.length) suggest(input.value === shownText() ? "" : input.value);
    else if (step) point(active + step < 0 ? matches.length - 1 : (active + step) % matches.length);
    else if (event.key === "Enter") active < 0 ? pickTyped() : pick(matches[active]);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  };

  async function set(id) {
    if (id !== chosen.id) [chosen, input.value] = [{ id }, id];
    if (kind === "user" || !id || chosen.title) return;
    const named = chosen;
    const title = await titlesOf([id]).then((titleOf) => titleOf(id), () => "");
    if (title && chosen === named && input.value === id) input.value = named.title = title;
  }

  const caption = el("label.caption", { for: input.id }, label);
  return { element: el("div.picker", {}, caption, input, popup), set };
}
