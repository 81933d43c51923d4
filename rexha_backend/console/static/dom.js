/** Builds an element. String children become text nodes, so nothing from the server is ever markup. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

let lastId = 0;
export const uniqueId = () => `id-${++lastId}`;

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const failure = (error) => el("p.error", { role: "alert" }, error.message);

export const link = (view, state) => `#${view}?${new URLSearchParams(state)}`;

/** A quote with its judging span marked. The offsets count code points, which JavaScript's strings do not. */
export function marked({ quote, start, end }) {
  const part = (...range) => [...quote].slice(...range).join("");
  return el("q", {}, part(0, start), end > start && el("mark", {}, part(start, end)), part(end));
}

/** The rating and the day of a piece of evidence, where it has them. */
export const signature = ({ rating, time }) => [
  rating != null && `rated ${rating}`,
  time != null && new Date(1000 * time).toLocaleDateString("en", { dateStyle: "medium", timeZone: "UTC" }),
];

export const joined = (...parts) => parts.flat().filter(Boolean).join(" · ");

const latest = new WeakMap();

/** Fills `target` with what `load` gives, or with its error. A later call overrides a slower, earlier one. */
export async function fill(target, load) {
  latest.set(target, load);
  target.setAttribute("aria-busy", "true");
  const content = await load().catch(failure);
  if (latest.get(target) !== load) return;
  target.replaceChildren(...[content].flat().filter(Boolean));
  target.removeAttribute("aria-busy");
}

/** A bar of coloured parts, each given as [class name, share of the whole]. */
export function bar(...parts) {
  const spans = parts.map(([name, share]) => {
    const span = el(`span.${name}`);
    span.style.width = `${100 * share}%`;
    return span;
  });
  return el("span.bar", { "aria-hidden": "true" }, spans);
}
