import { el } from "./dom.js";

const SHOWN_MS = 12_000;

const place = document.querySelector("#toast");
let timer;

const clear = () => place.replaceChildren();

function clearLater() {
  timer = setTimeout(() => (place.querySelector(":hover, :focus") ? clearLater() : clear()), SHOWN_MS);
}

/** Says what has just happened. A failure stays. Anything else goes, unless it is pointed at or has the focus. */
export function toast(tone, message, action) {
  const dismiss = el("button.dismiss", { "aria-label": "Dismiss", onclick: clear }, "×");
  place.replaceChildren(el(`div.toast.${tone}`, {}, el("span", {}, message), action, dismiss));
  clearTimeout(timer);
  if (tone !== "bad") clearLater();
}

export const reportFailure = (error) => toast("bad", error.message);
