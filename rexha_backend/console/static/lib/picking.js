import { update } from "./address.js";
import { el } from "./dom.js";
import { picker } from "./picker.js";

/** A view with a picker for each of its `fields`, which are given as [label, kind, placeholder]. */
export function pickingView({ name, title, fields, start, load }) {
  function open() {
    const pickers = Object.entries(fields).map(([field, [label, kind, placeholder]]) => {
      const onPick = (id) => update(name, { [field]: id });
      return { field, ...picker({ label, kind, placeholder, onPick }) };
    });
    return {
      controls: [el("h1", {}, title), el("div.pickers", {}, pickers.map((one) => one.element))],
      load(state) {
        for (const { field, set } of pickers) set(state[field]);
        return load(state);
      },
    };
  }

  return { blank: Object.fromEntries(Object.keys(fields).map((field) => [field, ""])), start, open, isSpoken: true };
}
