/** Lets results stream in without moving under the reader. */

/** @import { Hit, Item } from "../api/types.js" */

/**
 * The hits, with those that are on show kept in their order and the new ones after them.
 * @param {Item[]} shown
 * @param {Hit[]} hits
 */
export function inPlace(shown, hits) {
  const fresh = new Map(hits.map((hit) => [hit.id, hit]));
  const known = new Set(shown.map(({ id }) => id));
  return [
    ...shown.map((item) => fresh.get(item.id) ?? item),
    ...hits.filter(({ id }) => !known.has(id)),
  ];
}

/** @param {Item[]} shown @param {Hit[]} hits */
export function isInOrder(shown, hits) {
  return (
    shown.length === hits.length && shown.every(({ id }, position) => id === hits[position].id)
  );
}
