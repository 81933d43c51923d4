// A shortcut presses the control that names it in `aria-keyshortcuts`, so the keys can do nothing unseen.
import { el } from "./dom.js";
import { moveFocus, rowOf } from "./rows.js";

const MOVES = { J: 1, K: -1 };

/** The focused row's control, else that of a row around it, else the page's. */
function controlFor(key) {
  const controls = [...document.querySelectorAll("[aria-keyshortcuts]")].filter(
    (one) => one.getAttribute("aria-keyshortcuts") === key && one.checkVisibility(),
  );
  for (let row = rowOf(document.activeElement); ; row = rowOf(row.parentElement)) {
    const control = controls.find((one) => rowOf(one) === row);
    if (control || !row) return control;
  }
}

export function onShortcut(event) {
  const typing = event.target.closest("input, select, form") || document.querySelector("dialog");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  if (key in MOVES) return moveFocus(MOVES[key]);
  if (key === "Enter" && event.target !== rowOf(event.target)) return; // a link's or a button's own
  // A key that is held down, or pressed early, must not approve an item that nobody has seen yet.
  if (event.repeat || document.querySelector("[aria-busy]")) return;
  const control = controlFor(key);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
}

/** Lists the shortcuts that no button shows. Each is [keys with spaces between them, what they do]. */
export function legend(...shortcuts) {
  const entry = ([keys, meaning]) => el("span", {}, keys.split(" ").map((key) => el("kbd", {}, key)), meaning);
  return el("p.legend", {}, shortcuts.map(entry));
}
