// The address's fragment, as `#/view?name=value`. Browsers never send it to the server.

export function current() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  return { view: path, params: Object.fromEntries(new URLSearchParams(query)) };
}

export function queryOf(params) {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value != null && value !== ""));
  return String(query) && `?${query}`;
}

/** Links stay in the scope that is being viewed. */
export function href(view, params = {}) {
  return `#/${view}${queryOf({ scope: current().params.scope, ...params })}`;
}

export function go(view, params) {
  location.hash = href(view, params);
}

/** Keep a view's controls in the address, for reloading and going back, without drawing it again. */
export function note(view, params) {
  if (current().view === view) history.replaceState(null, "", href(view, params));
}
