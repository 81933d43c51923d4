import { el } from "./dom.js";

const place = document.querySelector("#toast");

/** Says what has just happened. It stays until the next one, so that there is no hurry to undo. */
export function toast(tone, message, action) {
  const dismiss = el("button.dismiss", { "aria-label": "Dismiss", onclick: () => place.replaceChildren() }, "×");
  place.replaceChildren(el(`div.toast.${tone}`, {}, el("span", {}, message), action, dismiss));
}

export const reportFailure = (error) => toast("bad", error.message);
