/** Builds an element. String children become text nodes, so nothing from the server is ever markup. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...nodes(children));
  return element;
}

/** Flattens content, and drops what a `condition && element` has left. */
export const nodes = (...content) => content.flat(Infinity).filter(Boolean);

let lastId = 0;
export const uniqueId = () => `id-${++lastId}`;

/** `key` is its shortcut, which it shows. `look` is a class. */
export function button(text, onclick, { key, look = "plain", title } = {}) {
  const attributes = { type: "button", onclick, title, "aria-keyshortcuts": key };
  return el(`button.button.${look}`, attributes, text, key && el("kbd", { "aria-hidden": "true" }, key));
}

export const submit = (text) => el("button.button.primary", {}, text);

export const labelled = (text, input) => el("label", {}, el("span.caption", {}, text), input);

export const badge = (text, tone = "neutral", title) => el(`span.badge.${tone}`, { title }, text);

export const hint = (...content) => el("p.hint.quiet", {}, content);

export const warning = (text) => el("p.warning", { role: "alert" }, text);

export const card = (name, heading, ...content) => el(`section.card.${name}`, {}, el("h3", {}, heading), content);

/** A bar of coloured parts, each given as [tone, share of the whole]. */
export function bar(...parts) {
  const spans = parts.map(([tone, share]) => {
    const span = el(`span.${tone}`);
    span.style.width = `${100 * share}%`;
    return span;
  });
  return el("span.bar", { "aria-hidden": "true" }, spans);
}
