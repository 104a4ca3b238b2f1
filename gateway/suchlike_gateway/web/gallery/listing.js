/** The library under some filters, newest first, loaded a page at a time. */

/** @import { Item } from "../api/types.js" */
/** @import { Query } from "../query/compile.js" */
import { json } from "../api/http.js";
import { clamp } from "../lib/dom.js";
import { reason } from "../lib/format.js";

/** Each page is as long as all before it, within these bounds. */
const [FIRST_PAGE, LONGEST_PAGE] = [120, 1000];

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

  get hasMore() {
    return this.#next !== null && !this.error;
  }

  /** @param {string} id */
  remove(id) {
    this.items = this.items.filter((item) => item.id !== id);
  }

  async loadMore() {
    if (this.running || !this.hasMore) return;
    const limit = String(clamp(this.items.length, FIRST_PAGE, LONGEST_PAGE));
    const { type, where } = this.query;
    const asked = new URLSearchParams({ order: "newest", limit });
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
