import { reload } from "./address.js";
import { button, el, nodes } from "./dom.js";
import { askForKey } from "./key.js";
import { keepingPlace } from "./rows.js";

const RETRY_MS = 2000;
const PASSING = [0, 502, 503]; // statuses of a server that is down or starting

const latest = new WeakMap();

export function failure(error) {
  const remedy = error.status === 401 && button("Enter a key", async () => (await askForKey()) && reload());
  return el("p.error", { role: "alert" }, error.message, remedy);
}

/**
 * Fills `target` with what `load` gives, or with its error. It tries again while the server is away.
 * A later call overrides a slower, earlier one.
 */
export async function fill(target, load) {
  latest.set(target, load);
  target.setAttribute("aria-busy", "true");
  const content = await load().catch((error) => {
    if (!PASSING.includes(error.status)) return failure(error);
    setTimeout(() => target.isConnected && latest.get(target) === load && fill(target, load), RETRY_MS);
    return failure({ message: `${error.message} Trying again…` });
  });
  if (latest.get(target) !== load) return;
  keepingPlace(target, () => target.replaceChildren(...nodes(content)));
  target.removeAttribute("aria-busy");
}
