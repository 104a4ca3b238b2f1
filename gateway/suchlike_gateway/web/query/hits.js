/** Reading a result. */

/** @import { Hit, Item } from "../api/types.js" */

/** The most that the API lists for one object. */
export const MOST_SEGMENTS = 20;
const VERIFIED_BAND = 0.9;
const NEAR_THE_BEST = 0.85;

/** @param {Item} item @returns {item is Hit} */
export function isHit(item) {
  return "score" in item;
}

/** Any segment has some score. Those match that are verified, or else nearly as good as the best.
 * @param {Hit} hit */
export function matchesOf({ segments, score }) {
  const least = score >= VERIFIED_BAND ? VERIFIED_BAND : NEAR_THE_BEST * score;
  return segments.filter((segment) => segment.score >= least);
}

/** The id of what a tile shows: the shot or page that matched, or else the object. @param {Item} item */
export function partOf(item) {
  const isPart = isHit(item) && item.segments[0].end && item.media_type !== "audio";
  return isPart ? item.segments[0].id : item.id;
}
