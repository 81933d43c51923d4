const dialog = document.querySelector("dialog");
const input = dialog.querySelector("input");
let asking = null;

/** Resolves to whether a key was entered. Calls that fail together share one dialog. */
function askForKey(refused) {
  asking ??= new Promise((resolve) => {
    dialog.querySelector(".error").hidden = !refused;
    dialog.returnValue = "";
    dialog.onclose = () => {
      if (dialog.returnValue) sessionStorage.setItem("key", input.value.trim());
      input.value = "";
      asking = null;
      resolve(Boolean(dialog.returnValue));
    };
    dialog.showModal();
  });
  return asking;
}

export async function post(path, body = {}) {
  const key = sessionStorage.getItem("key");
  const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response.json();
  const refused = response.status === 401 || (response.status === 403 && key && path.startsWith("console/"));
  if (refused && (key !== sessionStorage.getItem("key") || (await askForKey(key)))) {
    return post(path, body);
  }
  const fault = await response.json().catch(() => ({}));
  throw new Error(fault.error?.message ?? `The server answered ${response.status}.`);
}

export const search = (kind, text = "") => post("console/search", { kind, text });

/** Gives a function from an item's id to its title, or to the id when it has none. */
export async function titlesOf(ids) {
  const found = await post("console/titles", { item_ids: [...new Set(ids)] });
  const titles = new Map(found.map(({ id, title }) => [id, title]));
  return (id) => titles.get(id) || id;
}
