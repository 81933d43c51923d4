import { ask } from "./dialog.js";
import { el, labelled } from "./dom.js";
import { send } from "./http.js";

const REFUSALS = {
  401: "This server does not know that key. It may be mistyped or revoked.",
  403: "That key lacks the admin scope, which the console needs.",
};

let asking = null;
let declined = false;

export const currentKey = () => sessionStorage.getItem("key");

/** Resolves to whether a key was accepted. Calls that fail together share one dialog. */
export function askForKey() {
  asking ??= showDialog().then((accepted) => {
    [asking, declined] = [null, !accepted];
    return accepted;
  });
  return asking;
}

/** Once the dialog has been dismissed, only the user brings it back. */
export const askUnlessDeclined = async () => !declined && askForKey();

function showDialog() {
  const input = el("input", { type: "password", autocomplete: "off", pattern: "\\s*[!-~]+\\s*", required: "" });
  const command = el("code", {}, "rexha keys create NAME --scope admin");
  const advice = el("p.quiet", {}, "Make one with ", command, ". It is kept until you close this tab.");

  async function onAccept() {
    const key = input.value.trim();
    await send("console/titles", { item_ids: [] }, key).catch((error) => {
      input.select();
      throw new Error(REFUSALS[error.status] ?? error.message);
    });
    sessionStorage.setItem("key", key);
  }

  const content = [advice, labelled("API key", input)];
  return ask({ title: "This server needs a key", content, accept: "Continue", onAccept });
}
