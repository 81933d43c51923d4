// The highlights as a spreadsheet, and its edits brought back.
import { reload } from "../lib/address.js";
import { post } from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { button, el, warning } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { reportFailure, toast } from "../lib/toast.js";
import { describe } from "./describe.js";
import { announce } from "./edits.js";

const MAX_BYTES = 750_000; // in base64, that fills a message
const MAX_LISTED = 50;

let exporting = false;

/** Saves the highlights of every item that the catalogue's `query` matches. */
export async function exportSheet(query) {
  if (exporting) return;
  exporting = true;
  try {
    const parts = [];
    let offset = 0;
    do {
      toast("done", offset ? `Exporting: ${count(offset, "item")} so far…` : "Exporting…");
      const { csv, next } = await post("v1/export-sheet", { ...query, offset });
      parts.push(csv);
      offset = next;
    } while (offset);
    const href = URL.createObjectURL(new Blob(parts, { type: "text/csv" }));
    el("a", { href, download: "highlights.csv" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    toast("done", "Saved highlights.csv. Change its label, text or yes/no columns, and then import it here.");
  } catch (error) {
    reportFailure(error);
  }
  exporting = false;
}

/** Excel's plain CSV is not UTF-8, and its "Unicode text" begins with a mark. */
function encodingOf(bytes) {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16";
  return new TextDecoder().decode(bytes).includes("\ufffd") ? "cp1252" : undefined;
}

async function requestFor(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const content = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return { name: file.name, content, encoding: /\.xlsx$/i.test(file.name) ? undefined : encodingOf(bytes) };
}

function listed(lines, draw) {
  const rest = lines.length - MAX_LISTED;
  return [lines.slice(0, MAX_LISTED).map(draw), rest > 0 && el("p.quiet", {}, `and ${rest} more`)];
}

/** Shows what the file would change, and changes it once the user agrees. */
async function importSheet(file) {
  if (file.size > MAX_BYTES) {
    throw new Error("The console takes a file of up to 750 kB. Delete the rows that you did not change, or use “rexha desk import”.");
  }
  const request = await requestFor(file);
  const { rows, edits, undone, warnings, problems } = await post("v1/import-sheet", { ...request, dry_run: true });
  const changes = [...edits.map(describe), ...undone.map((edit) => `Undone: ${describe(edit)}`)];
  const content = [
    el("p.quiet", {}, `It has ${count(rows, "row")}, and makes ${changes.length ? count(changes.length, "change") : "no changes"}.`),
    el(
      "div.report",
      { tabindex: 0 },
      listed(problems, (problem) => el("p.error", {}, `Skipped. ${problem}`)),
      listed(warnings, warning),
      listed(changes, (change) => el("p", {}, change)),
    ),
  ];

  async function onAccept() {
    const done = await post("v1/import-sheet", request);
    announce({ made: done.edits, undone: done.undone, subject: file.name });
    reload();
  }

  const accept = changes.length > 0 && `Apply ${count(changes.length, "change")}`;
  await ask({ title: `Import ${file.name}`, content, accept, onAccept });
}

export function importButton() {
  const input = el("input", { type: "file", accept: ".csv,.tsv,.xlsx", hidden: "" });
  input.onchange = async () => {
    const [file] = input.files;
    input.value = ""; // so that the same file can be chosen again
    if (file) await importSheet(file).catch(reportFailure);
  };
  return [button("Import edits", () => input.click()), input];
}
