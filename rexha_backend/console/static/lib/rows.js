// A row is what the keyboard moves between: an item, a highlight, a quote or an edit.
import { el } from "./dom.js";

/** `name` tells the row apart from the view's others, and stays the same when the view is drawn again. */
export const row = (selector, name, ...content) => el(selector, { "data-row": name, tabindex: -1 }, content);

export const rowOf = (element) => element?.closest("[data-row]") ?? null;

const rowsIn = (parent) => [...parent.querySelectorAll("[data-row]")];
const visibleRows = () => rowsIn(document).filter((one) => one.checkVisibility());

export function focusRow(target) {
  target?.focus({ preventScroll: true });
  target?.firstElementChild.scrollIntoView({ block: "nearest" });
}

export function moveFocus(step) {
  const rows = visibleRows();
  const current = rows.indexOf(rowOf(document.activeElement));
  focusRow(rows[current < 0 ? 0 : current + step]);
}

/** Runs `redraw`, and then gives back the focus and opens what was open, so that an edit loses nobody's place. */
export function keepingPlace(target, redraw) {
  const focused = target.contains(document.activeElement) ? document.activeElement : null;
  const [name, index] = [rowOf(focused)?.dataset.row, visibleRows().indexOf(rowOf(focused))];
  const opened = [...target.querySelectorAll("[data-row] details[open]")].map((one) => rowOf(one).dataset.row);
  redraw();
  const named = new Map(rowsIn(target).map((one) => [one.dataset.row, one]));
  for (const one of opened) named.get(one)?.querySelector("details")?.setAttribute("open", "");
  const successor = name ? (named.get(name) ?? visibleRows()[index]) : focused?.id && document.getElementById(focused.id);
  if (successor) successor.focus({ preventScroll: true });
}
