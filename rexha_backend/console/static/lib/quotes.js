import { el } from "./dom.js";
import { day, joined } from "./format.js";

/** A quote with its judging span marked. The offsets count code points, which JavaScript's strings do not. */
export function marked({ quote, start, end }) {
  const part = (...range) => [...quote].slice(...range).join("");
  return el("q", {}, part(0, start), end > start && el("mark", {}, part(start, end)), part(end));
}

/** There are no empty stars, since a shop's scale need not end at five. */
function stars(rating) {
  const shown = [1, 2, 3, 4, 5].includes(rating) ? "★".repeat(rating) : `${rating} ★`;
  return el("span.stars", { role: "img", "aria-label": `rated ${rating}`, title: `Rated ${rating}` }, shown);
}

/** The line beneath a quote: its stars and its date, where it has them, and then `notes`. */
export const signature = ({ rating, time }, ...notes) =>
  el("small", {}, rating != null && stars(rating), joined(time != null && day(time), notes));

export const wholeReview = (title, text) => [title && el("strong", {}, title), el("p", {}, text)];
