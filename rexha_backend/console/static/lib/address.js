// The address holds a view's state, as in #explain?user=u1&item=i2, so every view can be linked to.

export const link = (view, state) => `#${view}?${new URLSearchParams(state)}`;

/** `fields` is null in a bare address, such as a tab's. */
export function readAddress() {
  const [path, query] = location.hash.slice(1).split("?");
  return { path, fields: query === undefined ? null : Object.fromEntries(new URLSearchParams(query)) };
}

export const reload = () => dispatchEvent(new Event("hashchange"));

/** Unlike a plain link, this fetches again when the address is the same. */
export function go(address) {
  if (address !== location.hash) history.pushState(null, "", address);
  reload();
}

/** Changes some fields, unless the user has left `view` meanwhile. */
export function update(view, changes) {
  const { path, fields } = readAddress();
  if (path === view) go(link(view, { ...fields, ...changes }));
}
