/** The library under some filters, newest first, loaded a page at a time. */

/** @import { Item } from "../api/types.js" */
/** @import { Query } from "../query/compile.js" */
import { json } from "../api/http.js";
import { reason } from "../lib/format.js";

const PAGE = 120;

export class Listing {
  /** @type {Item[]} */
  items = [];
  running = false;
  error = "";
  /** Null after the last page. @type {string | null} */
  #next = "";
  #onChange;

  /** @param {Query} query @param {() => void} onChange */
  constructor(query, onChange) {
    this.query = query;
    this.#onChange = onChange;
  }

  async loadMore() {
    if (this.running || this.#next === null || this.error) return;
    const { type, where } = this.query;
    const asked = new URLSearchParams({ order: "newest", limit: String(PAGE) });
    if (this.#next) asked.set("after", this.#next);
    if (type) asked.set("media_type", type);
    for (const filter of where) asked.append("where", filter);
    this.running = true;
    try {
      const page = await json(`/v1/objects?${asked}`);
      [this.items, this.#next] = [[...this.items, ...page.results], page.next];
    } catch (error) {
      this.error = reason(error);
    }
    this.running = false;
    this.#onChange();
  }
}
