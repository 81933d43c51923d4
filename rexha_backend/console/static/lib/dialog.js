import { button, el, submit, uniqueId } from "./dom.js";

/**
 * Shows a form over the page, and resolves to whether it was accepted. An error from `onAccept` is shown in it,
 * and keeps it open. Without `accept`, the text of its button, the form can only be closed.
 */
export function ask({ title, content, accept, onAccept }) {
  const fault = el("p.error", { role: "alert", hidden: "" });
  const heading = el("h2", { id: uniqueId() }, title);
  const accepting = accept && submit(accept);
  const cancel = button(accept ? "Cancel" : "Close", () => dialog.close());

  async function onsubmit(event) {
    event.preventDefault();
    accepting.disabled = true;
    try {
      await onAccept();
      dialog.close("accepted");
    } catch (error) {
      fault.textContent = error.message;
      fault.hidden = accepting.disabled = false;
    }
  }

  const form = el("form", { onsubmit }, heading, content, fault, el("div.actions", {}, accepting, cancel));
  const dialog = el("dialog", { "aria-labelledby": heading.id }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "accepted");
    };
  });
}
