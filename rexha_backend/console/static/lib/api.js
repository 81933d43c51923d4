import { CallError, send } from "./http.js";
import { askUnlessDeclined, currentKey } from "./key.js";

/** Makes a call, and asks for a key if the server wants one. */
export async function post(path, body = {}, timeout = undefined) {
  const key = currentKey();
  try {
    return await send(path, body, key, timeout);
  } catch (error) {
    if (error.status !== 401) throw error;
    if (key !== currentKey() || (await askUnlessDeclined())) return post(path, body, timeout);
    throw new CallError("This server needs an API key.", 401);
  }
}

export const search = (kind, text = "") => post("console/search", { kind, text });

export const firstIds = async (kind) => (await search(kind)).matches.map((match) => match.id);

/** Gives a function from an item's id to its title, or to the id when it has none. */
export async function titlesOf(ids) {
  const found = await post("console/titles", { item_ids: [...new Set(ids)] });
  const titles = new Map(found.map(({ id, title }) => [id, title]));
  return (id) => titles.get(id) || id;
}
