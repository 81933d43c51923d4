import { post } from "./api.js";
import { bar, el, failure } from "./dom.js";

const REFRESH_MS = 2000;

const whole = (number) => number.toLocaleString("en");
const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);
const percent = (share) => `${Math.round(100 * share)}%`;

const TILES = [
  ["waiting", "Queue depth", whole, "Pairs that callers are waiting for"],
  ["p50_ms", "Median latency", duration, "Of the last 1,000 slates"],
  ["fallback_rate", "Fallback rate", percent, "Texts that were not the model's own"],
  ["background", "In the background", whole, "Pairs being finished after their deadline"],
  ["p99_ms", "99th percentile", duration, "Of the last 1,000 slates"],
  ["cache_hit_rate", "Cache hits", percent, "Of the last 1,000 explanations"],
];

const tile = (stats, [field, name, format, meaning]) =>
  el(
    "section.card.tile",
    { "aria-label": name },
    el("h3", {}, name),
    el("strong", {}, format(stats[field])),
    el("small", {}, meaning),
    format === percent && bar(["praised", stats[field]]),
  );

/** Keeps `target` up to date for as long as it is on the page. */
export async function watch(target) {
  while (target.isConnected) {
    if (!document.hidden) {
      const tiles = (stats) => TILES.map((one) => tile(stats, one));
      target.replaceChildren(...(await post("v1/get-stats").then(tiles, (error) => [failure(error)])));
    }
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  }
}
