import { post } from "../lib/api.js";
import { bar, el } from "../lib/dom.js";
import { failure } from "../lib/fill.js";
import { percent, whole } from "../lib/format.js";

const REFRESH_MS = 2000;
const PATIENCE_MS = 4000;

const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

const TILES = [
  ["waiting", "Queue depth", whole, "Pairs that callers are waiting for"],
  ["p50_ms", "Median latency", duration, "Of the last 1,000 slates"],
  ["fallback_rate", "Fallback rate", percent, "Texts that were not the model's own"],
  ["background", "In the background", whole, "Pairs being finished after their deadline"],
  ["p99_ms", "99th percentile", duration, "Of the last 1,000 slates"],
  ["cache_hit_rate", "Cache hits", percent, "Of the last 1,000 explanations"],
];

function tile(stats, [field, name, format, meaning]) {
  const unmeasured = format !== whole && !stats[field] && !stats.p99_ms;
  return el(
    "section.card.tile",
    { "aria-label": name },
    el("h3", {}, name),
    el("strong", {}, unmeasured ? "—" : format(stats[field])),
    el("small", {}, unmeasured ? "No calls yet" : meaning),
    format === percent && bar(["good", stats[field]]),
  );
}

/** Keeps the figures up to date for as long as they are on the page. */
async function watch(state, tiles) {
  let [age, fault] = ["", ""];
  do {
    try {
      const stats = await post("v1/get-stats", {}, PATIENCE_MS);
      [age, fault] = [`These figures are from ${new Date().toLocaleTimeString("en")}.`, ""];
      tiles.replaceChildren(...TILES.map((one) => tile(stats, one)));
      state.replaceChildren(el("p.quiet", {}, age));
    } catch ({ message, status }) {
      if (message !== fault) state.replaceChildren(failure({ message: `${message} ${age}`.trim(), status }));
      fault = message;
    }
    tiles.classList.toggle("stale", Boolean(fault));
    do await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    while (document.hidden && tiles.isConnected);
  } while (tiles.isConnected);
}

export const status = {
  open() {
    const [state, tiles] = [el("div"), el("div.tiles")];
    watch(state, tiles);
    return { controls: [el("h1", {}, "This server, now"), state, tiles] };
  },
};
