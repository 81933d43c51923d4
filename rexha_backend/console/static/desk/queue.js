// The items of the catalogue's latest list, in their order. They stay in the queue once they are approved,
// although they leave the list, so that "Previous" and the count hold still.
import { post } from "../lib/api.js";

export const PAGE = 25;

const idsOf = (list) => list.items.map((item) => item.item_id);
const save = () => sessionStorage.setItem("queue", JSON.stringify(queue));

let queue = JSON.parse(sessionStorage.getItem("queue")) ?? {
  query: { filter: "unreviewed" },
  offset: 0,
  total: null,
  ids: [],
};

export function startQueue(query, offset, list) {
  queue = { query, offset, total: list.total, ids: idsOf(list) };
  save();
}

async function extend() {
  const { query, offset, ids } = queue;
  const { total } = await post("v1/list-items", { ...query, count: 1 });
  queue.total ??= total;
  // Those that have left the list have moved the rest up. A page of overlap allows for changes in its order.
  const gone = Math.max(0, queue.total - total);
  const first = offset + Math.max(0, ids.length - gone - PAGE);
  const list = await post("v1/list-items", { ...query, offset: first, count: 2 * PAGE });
  ids.push(...idsOf(list).filter((id) => !ids.includes(id)));
  save();
}

/** Undefined after the last. An item from outside the queue is followed by the first. */
export async function itemAfter(id) {
  const next = queue.ids.indexOf(id) + 1;
  if (next === queue.ids.length) await extend();
  return queue.ids.slice(next).find((other) => other !== id);
}

export const itemBefore = (id) => queue.ids[queue.ids.indexOf(id) - 1];

/** Null for an item from outside the queue. */
export function placeOf(id) {
  const index = queue.ids.indexOf(id);
  return index < 0 ? null : { number: queue.offset + index + 1, total: queue.total, filter: queue.query.filter };
}
