/** The page's terms as the API takes them. */

/** @import { ApiQuery, ApiTerm } from "../api/types.js" */
/** @import { Route } from "../router.js" */
/** @import { Term } from "./terms.js" */
import { sketchFile } from "./drawing.js";
import { fileOf } from "./files.js";
import { readFilter } from "./filters.js";
import { samplesOf, wav } from "./sound.js";
import { isReady, keeping, kindOf, splitAt } from "./terms.js";

/** @typedef {Pick<Route, "terms" | "type" | "where">} Query */

export const WITHIN_SECONDS = 10;

/** What a route asks, without the terms that are still empty. @param {Query} route @returns {Query} */
export function queryOf({ terms, type, where }) {
  // The medium is only for show, and the search itself may tell it.
  return { terms: keeping(terms, isReady).map(({ medium, ...term }) => term), type, where };
}

/** @param {Query} query @param {number} [limit] @returns {Promise<ApiQuery>} */
export async function compile({ terms, type, where }, limit) {
  const compiled = await Promise.all(
    terms.map(async (term) => {
      const { join, within = WITHIN_SECONDS, weight, categories } = term;
      return { join, within, term: { ...(await contentOf(term)), weight, categories } };
    }),
  );
  const components = splitAt(compiled, "or").map((component) => {
    const [first, ...later] = splitAt(component, "then").map((step) => ({
      terms: step.map(({ term }) => term),
      within: step[0].within,
    }));
    // biome-ignore lint/suspicious/noThenProperty: the API names it so, and it is no function.
    return { terms: first.terms, then: later.length ? later : undefined };
  });
  return { components, media_types: type ? [type] : [], where: where.map(readFilter), limit };
}

/** @param {Term} term @returns {Promise<ApiTerm>} */
async function contentOf(term) {
  const { type, text, id, name, span } = term;
  switch (type) {
    case "text":
      return { type, text };
    case "like":
      return { type, id };
    case "class":
      return { type, name };
    case "motion":
      return { type, paths: pathsOf(term, "paths"), background: pathsOf(term, "background") };
    case "paint":
    case "lines":
      return { type: kindOf(term), data: await sketchFile(term), name: "sketch.png" };
  }
  const file = await fileOf(term);
  if (!span) return { type, data: file, name };
  return { type, data: wav(await samplesOf(file), [span[0], span[1]]), name: "excerpt.wav" };
}

/** @param {Term} term @param {string} ink */
function pathsOf({ strokes = [] }, ink) {
  return strokes
    .filter((stroke) => stroke.ink === ink)
    .map(({ points }) =>
      points.flatMap((x, at) => (at % 2 ? [] : [[x / 1000, points[at + 1] / 1000]])),
    );
}
