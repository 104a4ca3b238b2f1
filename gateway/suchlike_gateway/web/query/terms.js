/** A query as the page holds it: a flat list of terms that are plain data, and fit in an address. */

/** @import { Weights } from "../api/types.js" */
/** @import { IconName } from "../lib/icons.js" */
import { medium } from "../lib/format.js";

/**
 * @typedef {object} Stroke
 * @property {string} ink A colour, `eraser`, or for motion `paths` or `background`.
 * @property {number} width In thousandths of the pad's width.
 * @property {number[]} points Each x and y in turn, in thousandths of the pad.
 */

/**
 * @typedef {object} Term
 * @property {string} type One of `TYPES`.
 * @property {string} [join] To the term before: `or`, `then`, or else and.
 * @property {number} [within] Seconds, for `then`.
 * @property {string} [text]
 * @property {string} [id] Of the example of a `like`, or of a picture that is drawn over.
 * @property {string} [file] The key of a file in this browser.
 * @property {string} [name] Of the file, the example or the class.
 * @property {string} [medium] The file's or the example's media type, as far as is known.
 * @property {number[]} [span] The seconds of a sound that are searched with.
 * @property {Stroke[]} [strokes]
 * @property {number} [weight]
 * @property {number} [exactness] Steps from the default mix.
 * @property {Weights} [categories]
 */

/** @type {Record<string, {label: string, icon: IconName, kind?: string}>} */
export const TYPES = {
  text: { label: "Words", icon: "text" },
  file: { label: "File", icon: "file" },
  paint: { label: "Colour sketch", icon: "brush", kind: "sketch" },
  lines: { label: "Line sketch", icon: "pencil", kind: "sketch" },
  audio: { label: "Recording", icon: "microphone" },
  hum: { label: "Humming", icon: "tune" },
  motion: { label: "Motion", icon: "motion" },
  class: { label: "3D class", icon: "model3d" },
  like: { label: "Like this", icon: "more" },
};

/** The API's type of term, by which categories are chosen. @param {Term} term */
export function kindOf(term) {
  if (term.type === "file" || term.type === "like") return term.medium ?? "file";
  if (term.type === "paint" && (term.file || term.id)) return "image";
  return TYPES[term.type].kind ?? term.type;
}

/** Whether there is anything to search with yet. @param {Term} term */
export function isReady(term) {
  const drawn = term.strokes?.some((stroke) => stroke.ink !== "eraser");
  return !!(term.text?.trim() || term.id || term.file || term.name || drawn);
}

/** @param {Term} term */
export function isNegative(term) {
  return (term.weight ?? 1) < 0;
}

/** @param {Term} term @returns {IconName} */
export function iconOf(term) {
  if (isNegative(term)) return "less";
  return term.type === "file" && term.medium ? medium(term.medium).icon : TYPES[term.type].icon;
}

/** @param {Term} term */
export function titleOf(term) {
  const named = ["file", "like", "class"].includes(term.type) && term.name;
  const title = term.text ? `“${term.text}”` : named || TYPES[term.type].label;
  if (isNegative(term)) return `Not like ${title}`;
  return term.type === "like" ? `Like ${title}` : title;
}

/** A term without the settings that only say how it is weighed. @param {Term} term */
export function untuned({ weight = 1, exactness, categories, ...content }) {
  return weight < 0 ? { ...content, weight: -1 } : content;
}

/**
 * The terms that pass a test. The `or` or `then` of one that does not goes to the next that does.
 * @param {Term[]} terms
 * @param {(term: Term) => boolean} passes
 */
export function keeping(terms, passes) {
  /** @type {Term[]} */
  const kept = [];
  /** @type {Term | undefined} */
  let joiner;
  for (const term of terms) {
    if (term.join && joiner?.join !== "or") joiner = term;
    if (!passes(term)) continue;
    const { join, within } = (kept.length && joiner) || {};
    kept.push({ ...term, join, within });
    joiner = undefined;
  }
  return kept;
}

/** The runs of terms between one `or`, or one `then`, and the next.
 * @template {{join?: string}} Joined
 * @param {Joined[]} terms @param {string} join */
export function splitAt(terms, join) {
  /** @type {Joined[][]} */
  const runs = [];
  for (const term of terms) {
    if (term.join === join || !runs.length) runs.push([]);
    runs[runs.length - 1].push(term);
  }
  return runs;
}

/** @type {Record<string, (value: any) => boolean>} */
const CHECKS = {
  type: (value) => Object.hasOwn(TYPES, value),
  within: Number.isFinite,
  weight: Number.isFinite,
  exactness: Number.isInteger,
  span: (value) => value.length === 2 && value.every(Number.isFinite),
  strokes: (value) => value.every((/** @type {Stroke} */ one) => one.points.every(Number.isFinite)),
  categories: (value) => Object.values(value).every(Number.isFinite),
};

/** From an address, which may have been cut short or edited. @param {string | null} text */
export function readTerms(text) {
  /** @param {[string, unknown]} entry */
  const isValid = ([key, value]) => CHECKS[key]?.(value) ?? typeof value === "string";
  try {
    /** @type {Term[]} */
    const terms = JSON.parse(text ?? "[]");
    return terms.filter((term) => term.type && Object.entries(term).every(isValid));
  } catch {
    return [];
  }
}
