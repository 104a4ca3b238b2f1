/** Grades that the user gave to results. They are kept in this browser until they are exported. */

/** @import { ApiQuery, Item } from "../api/types.js" */
/** @import { Query } from "../query/compile.js" */
import { stored } from "../lib/storage.js";
import { compile } from "../query/compile.js";
import { questionOf } from "../query/search.js";

/**
 * @typedef {object} Rated
 * @property {Query} query Without its weights, which `suchlike eval` can then vary.
 * @property {ApiQuery} compiled With its files.
 * @property {Record<string, {path: string, grade: number}>} grades By the object's id.
 */

/** @param {Query} query */
const keyOf = (query) => JSON.stringify(questionOf(query));

/** @returns {Promise<Rated[]>} */
export function allRatings() {
  return stored("ratings", (shelf) => shelf.getAll());
}

/** @param {Query} query */
export function removeRatings(query) {
  return stored("ratings", (shelf) => shelf.delete(keyOf(query)));
}

/** Those of one query. */
export class Ratings {
  /** @type {Rated["grades"]} */
  #grades = {};
  /** @type {Promise<ApiQuery> | undefined} */
  #compiled;

  /** @param {Query} query @param {() => void} onLoad */
  constructor(query, onLoad) {
    this.query = questionOf(query);
    stored("ratings", (shelf) => shelf.get(keyOf(query))).then((rated) => {
      this.#grades = { ...rated?.grades, ...this.#grades };
      onLoad();
    });
  }

  /** @param {Item} item @returns {number | undefined} */
  gradeOf(item) {
    return this.#grades[item.id]?.grade;
  }

  /** Gives a grade, or takes it back. @param {Item} item @param {number} grade */
  async toggle(item, grade) {
    if (this.gradeOf(item) === grade) delete this.#grades[item.id];
    else this.#grades[item.id] = { path: item.paths[0], grade };
    this.#compiled ??= compile(this.query);
    const rated = { query: this.query, compiled: await this.#compiled, grades: this.#grades };
    if (!Object.keys(rated.grades).length) await removeRatings(this.query);
    else await stored("ratings", (shelf) => shelf.put(rated, keyOf(this.query)));
  }
}
