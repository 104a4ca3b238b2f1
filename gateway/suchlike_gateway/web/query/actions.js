/** What the search box, the tiles and the drop zone do to the query. */

/** @import { Item } from "../api/types.js" */
/** @import { Term } from "./terms.js" */
import { go, HOME, route } from "../router.js";
import { keepFile } from "./files.js";
import { isReady, keeping, splitAt } from "./terms.js";

/** A new search under the same filters. @param {Term[]} terms */
function start(terms, builder = route.builder) {
  go({ ...route, view: HOME.view, open: "", terms, builder });
}

/** With the builder open, terms join the query. Otherwise they replace it. @param {Term[]} terms */
export function searchWith(terms, builder = route.builder) {
  start(route.builder ? [...keeping(route.terms, isReady), ...terms] : terms, builder);
}

/** @param {File[]} files */
export function searchWithFiles(files) {
  if (files.length) searchWith(files.map((file) => ({ type: "file", ...keepFile(file) })));
}

/** @param {string} text */
export function searchWithWords(text) {
  const first = route.builder && route.terms.find((term) => term.type === "text");
  if (first) start(route.terms.map((term) => (term === first ? { ...term, text } : term)));
  else searchWith(text ? [{ type: "text", text }] : []);
}

/** @param {Item} item @param {string} id Its own, or a segment's. @returns {Term} */
function example(item, id) {
  return { type: "like", id, name: item.name, medium: item.media_type };
}

/** @param {Item} item @param {string} id */
export function findSimilar(item, id) {
  start([example(item, id)]);
}

/** @param {Item} item @param {string} id */
export function drawOver(item, id) {
  start([{ type: "paint", id, name: item.name }], true);
}

/**
 * Adds an example to the first step of each alternative.
 * @param {Item} item
 * @param {string} id
 * @param {boolean} wanted
 */
export function giveFeedback(item, id, wanted) {
  const term = { ...example(item, id), weight: wanted ? undefined : -1 };
  const terms = splitAt(keeping(route.terms, isReady), "or").flatMap((component) => {
    const [first, ...later] = splitAt(component, "then");
    return [...first, term, ...later.flat()];
  });
  start(terms.length ? terms : [term]);
}

/** @param {number} position */
export function removeTerm(position) {
  go({ terms: keeping(route.terms, (term) => term !== route.terms[position]) });
}
