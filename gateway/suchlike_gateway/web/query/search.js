/** The search on show. New weights re-rank it, and any other change starts it again. */

/** @import { Ranking, Weights } from "../api/types.js" */
/** @import { Query } from "./compile.js" */
import { Stream } from "../api/stream.js";
import { same } from "../lib/dom.js";
import { reason } from "../lib/format.js";
import { compile } from "./compile.js";
import { untuned } from "./terms.js";

export class Search {
  /** @type {Ranking | undefined} */
  ranking;
  running = true;
  error = "";
  /** The categories of each term that the server has scores for. @type {Weights[]} */
  #searched = [];
  #asked;
  #stream;

  /**
   * @param {Query} query
   * @param {number} limit
   * @param {number} delay Milliseconds in which it can be closed at no cost to the server.
   * @param {() => void} onChange
   */
  constructor(query, limit, delay, onChange) {
    this.query = this.#asked = query;
    this.limit = limit;
    this.#stream = new Stream(() => compile(query, limit), delay, {
      ranking: (ranking) => {
        this.ranking = ranking;
        if (this.query === this.#asked) this.#searched = ranking.weights ?? [];
        onChange();
      },
      end: () => {
        this.running = false;
        onChange();
      },
      error: (error) => {
        [this.running, this.error] = [false, reason(error)];
        onChange();
      },
    });
  }

  /** Takes on a query that differs only in weights, or else returns false. @param {Query} query */
  reweigh(query) {
    if (this.running || !this.#stream.isHeld || !isSameQuestion(query, this.query)) return false;
    const known = query.terms.every(({ categories }, position) =>
      categories
        ? Object.keys(categories).every(
            (name) => this.#searched[position]?.[name] || !categories[name],
          )
        : !this.#asked.terms[position].categories,
    );
    if (!known) return false;
    this.query = query;
    this.#stream.weigh(
      query.terms.map(({ weight = 1, categories }, position) => {
        const searched = this.#searched[position] ?? {};
        const weights = Object.keys(searched).map((name) => [
          name,
          (categories ?? searched)[name] ?? 0,
        ]);
        return { weight, categories: Object.fromEntries(weights) };
      }),
    );
    return true;
  }

  /** @param {string} id */
  remove(id) {
    if (this.ranking) this.ranking.results = this.ranking.results.filter((hit) => hit.id !== id);
  }

  close() {
    this.#stream.close();
  }
}

/** @param {Query} query */
export function questionOf(query) {
  return { ...query, terms: query.terms.map(untuned) };
}

/** @param {Query} one @param {Query} other */
export function isSameQuestion(one, other) {
  return same(questionOf(one), questionOf(other));
}
