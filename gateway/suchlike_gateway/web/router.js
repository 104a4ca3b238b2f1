/** The page's state, which lives in its address so that Back, reload and links work. */

/** @import { Term } from "./query/terms.js" */
import { same } from "./lib/dom.js";
import { readTerms } from "./query/terms.js";

/**
 * @typedef {object} Route
 * @property {string} view Empty for the library and its searches.
 * @property {Term[]} terms
 * @property {string} type A media type, or empty for all.
 * @property {string[]} where Filters such as `duration>60`.
 * @property {boolean} builder
 * @property {boolean} rating
 * @property {string} open The id of the object whose details are shown.
 * @property {number | null} at The second at which it opens.
 */

/** Browsers limit how often an address may change, and a slider moves more often. */
const WRITE_MILLISECONDS = 350;

/** @param {string} hash @returns {Route} */
function parse(hash) {
  const [, view = "", search] = hash.match(/^#\/(\w*)\??(.*)/) ?? [];
  const given = new URLSearchParams(search);
  const [text, at] = [given.get("q"), Number.parseFloat(given.get("at") ?? "")];
  return {
    view,
    terms: text ? [{ type: "text", text }] : readTerms(given.get("terms")),
    type: given.get("type") ?? "",
    where: given.getAll("where"),
    builder: given.has("builder"),
    rating: given.has("rating"),
    open: given.get("open") ?? "",
    at: Number.isFinite(at) ? at : null,
  };
}

export const HOME = parse("");
export let route = parse(location.hash);

/** The address of the present route with some changes. @param {Partial<Route>} changes */
export function link(changes) {
  const { view, terms, type, where, builder, rating, open, at } = { ...route, ...changes };
  const given = new URLSearchParams();
  const text = terms[0]?.text;
  if (text && same(terms, [{ type: "text", text }])) given.set("q", text);
  else if (terms.length) given.set("terms", JSON.stringify(terms));
  if (type) given.set("type", type);
  for (const filter of where) given.append("where", filter);
  if (builder) given.set("builder", "1");
  if (rating) given.set("rating", "1");
  if (open) given.set("open", open);
  if (open && at !== null) given.set("at", String(at));
  return `#/${view}${given.size ? `?${given}` : ""}`;
}

/** @type {Set<() => void>} */
const listeners = new Set();
let timer = 0;

/** Calls back now, and on every change. @param {() => void} listener */
export function onRoute(listener) {
  listeners.add(listener);
  listener();
}

/** @param {Route} next */
function announce(next) {
  clearTimeout(timer);
  route = next;
  for (const listener of listeners) listener();
}

function write() {
  history.replaceState({ ...history.state, scroll: scrollY }, "", link({}));
}

/** Takes a step that Back undoes. @param {Partial<Route>} changes */
export function go(changes) {
  if (link(changes) === link({})) return;
  write();
  history.pushState({ opened: !!changes.open }, "", link(changes));
  announce({ ...route, ...changes });
}

/** Changes the present step. @param {Partial<Route>} changes */
export function amend(changes) {
  announce({ ...route, ...changes });
  timer = setTimeout(write, WRITE_MILLISECONDS);
}

export function closeDetails() {
  if (history.state?.opened) history.back();
  else amend({ open: "", at: null });
}

/** How far down the page was when this step was last left. @returns {number} */
export function formerScroll() {
  return history.state?.scroll ?? 0;
}

history.scrollRestoration = "manual";
addEventListener("popstate", () => announce(parse(location.hash)));
addEventListener("beforeunload", write);
addEventListener("click", (event) => {
  const anchor = event.target instanceof Element && event.target.closest("a[href^='#/']");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const target = parse(anchor.getAttribute("href") ?? "");
  // A link to an object stands on its own in another tab. Here it opens over what is on show.
  go(target.open ? { open: target.open, at: null } : target);
});
