import { reload } from "../lib/address.js";
import { post } from "../lib/api.js";
import { button, el, labelled, submit, warning } from "../lib/dom.js";
import { failure } from "../lib/fill.js";
import { rowOf } from "../lib/rows.js";
import { commit } from "./edits.js";

const MAX_TEXT = 120;
const MAX_LABEL = 40;

/** Puts a form in the place of `wording`. Words that the quotes do not support are saved only after a warning. */
export function reword(itemId, highlight, wording) {
  const text = el("input", { value: highlight.statement, maxlength: MAX_TEXT, required: "" });
  const label = el("input", { value: highlight.label, maxlength: MAX_LABEL, required: "" });
  const [remarks, save] = [el("div.stack"), submit("Save")];
  let warned = false;

  function remark(content, isWarning) {
    remarks.replaceChildren(...content);
    warned = isWarning;
    save.textContent = warned ? "Save anyway" : "Save";
    if (content.length) save.scrollIntoView({ block: "nearest" });
  }

  function close() {
    form.replaceWith(wording);
    rowOf(wording)?.focus();
  }

  async function saveUnlessDoubted(change) {
    const { warnings = [] } = warned ? {} : await post("v1/apply-edits", { edits: [change], dry_run: true });
    if (warnings.length) return remark(warnings.map(({ message }) => warning(message)), true);
    await commit({ changes: [change], warning: "" });
    close();
    reload();
  }

  async function onsubmit(event) {
    event.preventDefault();
    const changed = Object.entries({ text, label }).filter(([, input]) => input.value !== input.defaultValue);
    if (!changed.length) return close();
    const words = Object.fromEntries(changed.map(([name, input]) => [name, input.value]));
    const change = { action: "reword", item_id: itemId, highlight_id: highlight.id, seen: highlight.seen, ...words };
    if (form.hasAttribute("aria-busy")) return;
    form.setAttribute("aria-busy", "true");
    await saveUnlessDoubted(change).catch((error) => remark([failure(error)], false));
    form.removeAttribute("aria-busy");
  }

  const form = el(
    "form.reword",
    { onsubmit, oninput: () => remark([], false), onkeydown: ({ key }) => key === "Escape" && close() },
    labelled("Reviewers say…", text),
    labelled("Label", label),
    remarks,
    el("div.actions", {}, save, button("Cancel", close), el("small", {}, "Saving also approves it.")),
  );
  wording.replaceWith(form);
  text.focus();
  text.select();
  form.scrollIntoView({ block: "nearest" });
}
