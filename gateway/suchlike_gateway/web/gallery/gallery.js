/** The main view: the library, or the results of a search, beside the builder. */

/** @import { Item } from "../api/types.js" */
import { objectCount, onStatus, reachable, status } from "../api/status.js";
import { Builder } from "../builder/builder.js";
import { Ratings } from "../judging/ratings.js";
import { button, warning } from "../lib/controls.js";
import { fill, h, same } from "../lib/dom.js";
import { counted, medium } from "../lib/format.js";
import { queryOf } from "../query/compile.js";
import { isSameQuestion, Search } from "../query/search.js";
import { formerScroll, route } from "../router.js";
import { nothingToShow } from "./empty.js";
import { Grid } from "./grid.js";
import { Listing } from "./listing.js";
import { inPlace, isInOrder } from "./settling.js";
import { tile } from "./tile.js";
import { toolbar } from "./toolbar.js";

const FIRST_RESULTS = 200;
const MOST_RESULTS = 2000;
/** Most searches end sooner, and their look-alikes then appear once, in their final order. */
const FIRST_PAINT_MILLISECONDS = 600;
/** Strokes and sliders come in bursts. */
const PAUSE_MILLISECONDS = 200;

export class Gallery {
  #builder = new Builder();
  #toolbar = toolbar();
  #notes = h("div", { class: "notes" });
  #foot = h("div", { class: "foot" });
  grid = new Grid(
    (item) => tile(item, () => this.ratings),
    () => this.#source instanceof Listing && this.#source.loadMore(),
  );
  /** @type {Search | Listing | undefined} */
  #source;
  /** Kept during a search, so that Back returns to the same tiles. @type {Listing | undefined} */
  #listing;
  /** @type {Ratings | undefined} */
  ratings;
  /** How far the source's results have come onto the screen. @type {"waiting" | "shown" | "read"} */
  #stage = "waiting";
  /** Whether the search has run for so long that its first look-alikes are worth showing. */
  #isSlow = false;
  #timer = 0;
  #query = queryOf(route);
  #counts = JSON.stringify(status.objects);
  #wasReachable = true;
  #onTiles;

  /** @param {() => void} onTiles */
  constructor(onTiles) {
    this.#onTiles = onTiles;
    const results = h(
      "div",
      { class: "results" },
      this.#toolbar.element,
      this.#notes,
      this.grid.element,
      this.#foot,
    );
    this.element = h("div", { class: "gallery" }, this.#builder.element, results);
    for (const type of ["pointermove", "wheel", "focusin"]) {
      const notice = () => {
        if (this.#stage === "shown" && this.#source?.running) this.#stage = "read";
      };
      this.grid.element.addEventListener(type, notice, { passive: true });
    }
    onStatus(() => {
      this.#followLibrary();
      this.#draw();
    });
    addEventListener("scroll", () => this.#followLibrary(), { passive: true });
  }

  /** From an object's details, in which it may have been rated. @param {string} id */
  returnTo(id) {
    this.grid.redraw();
    this.grid.focus(id);
  }

  /** @param {string} id Of an object that has left the library. */
  remove(id) {
    this.#source?.remove(id);
    this.#draw();
  }

  /** Follows the route. @param {boolean} visible */
  show(visible) {
    this.element.hidden = !visible;
    this.#builder.show(visible && route.builder);
    if (!visible) return;
    const [query, source] = [queryOf(route), this.#source];
    if (!source || !same(query, this.#query)) {
      const asksAnew = !isSameQuestion(query, this.#query);
      this.#query = query;
      if (source instanceof Search && source.reweigh(query)) this.#stage = "shown";
      else this.#start(asksAnew || !source ? FIRST_RESULTS : undefined, route.builder && !!source);
    }
    this.#followLibrary();
    this.#followRatings();
    this.#draw();
  }

  /** @param {number} [limit] The last one, unless given. */
  #start(limit, pauses = false) {
    const former = this.#source;
    if (former instanceof Search) former.close();
    clearTimeout(this.#timer);
    this.#stage = "waiting";
    this.#isSlow = false;
    if (!this.#query.terms.length) {
      if (!this.#listing || this.#listing.error || !same(this.#listing.query, this.#query))
        this.#list();
      this.#source = this.#listing;
      return;
    }
    const wanted = limit ?? (former instanceof Search ? former.limit : FIRST_RESULTS);
    this.#source = new Search(this.#query, wanted, pauses ? PAUSE_MILLISECONDS : 0, () =>
      this.#draw(),
    );
    this.#timer = setTimeout(() => {
      this.#isSlow = true;
      this.#draw();
    }, FIRST_PAINT_MILLISECONDS);
  }

  #list() {
    this.#listing = new Listing(this.#query, () => this.#draw());
    this.#listing.loadMore();
    return this.#listing;
  }

  /** New files come in at the top, but not while the reader is further down. */
  #followLibrary() {
    const counts = JSON.stringify(status.objects);
    if (counts !== this.#counts) this.#listing = undefined;
    this.#counts = counts;
    const isOutdated = !this.#listing || (this.#listing.error && reachable && !this.#wasReachable);
    this.#wasReachable = reachable;
    if (this.#source instanceof Listing && isOutdated && scrollY < 100 && !route.open) {
      this.#source = this.#list();
    }
  }

  #followRatings() {
    const wanted = route.rating && this.#query.terms.length > 0;
    if (wanted ? this.ratings && isSameQuestion(this.ratings.query, this.#query) : !this.ratings)
      return;
    this.ratings = wanted ? new Ratings(this.#query, () => this.grid.redraw()) : undefined;
    this.grid.element.classList.toggle("rating", wanted);
    this.grid.redraw();
  }

  /** The tiles to show now, or nothing if the old ones should stay for the moment.
   * @param {Search | Listing} source @returns {Item[] | undefined} */
  #tilesOf(source) {
    if (source instanceof Listing) {
      // After a reload, the pages down to where the reader was come first.
      const isShort = this.grid.heightOf(source.items.length) < formerScroll() + innerHeight;
      const waits = this.#stage === "waiting" && isShort && source.hasMore;
      if (waits) source.loadMore();
      return waits || (source.running && !source.items.length) ? undefined : source.items;
    }
    const hits = (!source.error && source.ranking?.results) || [];
    if (!source.running)
      return this.#stage === "read" && !source.error ? inPlace(this.grid.items, hits) : hits;
    // A verified match stays in front whatever else arrives, so it need not wait.
    const early = this.#isSlow ? hits : hits.filter(({ verified }) => verified);
    if (this.#stage !== "waiting") return inPlace(this.grid.items, early);
    return early.length ? early : undefined;
  }

  #draw() {
    const source = this.#source;
    if (!source || this.element.hidden) return;
    const tiles = this.#tilesOf(source);
    const search = source instanceof Search ? source : undefined;
    this.grid.element.ariaBusy = String(!!search?.running || !tiles);
    this.grid.element.classList.toggle("stale", !tiles);
    if (tiles) this.#place(tiles);
    const { length } = this.grid.items;
    const { type, where } = this.#query;
    const files = where.length
      ? ""
      : counted(type ? (status.objects[type] ?? 0) : objectCount(), "file");
    const found =
      length === search?.limit
        ? `the best ${length.toLocaleString("en")}`
        : counted(length, "file");
    this.#toolbar.show(
      !!search,
      !!search?.running,
      search ? (tiles && length ? found : "") : files,
    );

    const isFull = search?.limit === FIRST_RESULTS && length >= FIRST_RESULTS && !search.running;
    const restart = (/** @type {number | undefined} */ limit) => {
      this.#start(limit);
      if (limit) this.#stage = "read";
      this.#draw();
    };
    fill(
      this.#foot,
      tiles && !length && nothingToShow(source.error, () => restart(undefined)),
      isFull && button(null, "Show more results", () => restart(MOST_RESULTS)),
    );
    fill(this.#notes, ...this.#notesOn(source));
    this.#builder.tell(search && tiles ? length : 0);
    if (search?.ranking) this.#builder.learn(search.ranking);
  }

  /** @param {Item[]} tiles */
  #place(tiles) {
    const isFirst = this.#stage === "waiting";
    if (isFirst) this.#stage = "shown";
    this.grid.show(tiles);
    // On a narrow screen the builder is above the results, and must stay under the finger.
    const start =
      this.grid.element.offsetTop - this.element.offsetTop - this.#toolbar.element.offsetHeight;
    if (isFirst) scrollTo(0, route.builder ? Math.min(scrollY, start) : formerScroll());
    this.#onTiles();
  }

  /** @param {Search | Listing} source */
  #notesOn(source) {
    if (source instanceof Listing)
      return [source.error && source.items.length > 0 && warning(source.error)];
    if (source.running || source.error || !source.ranking) return [];
    const { results, missing } = source.ranking;
    const sort = () => {
      this.#stage = "shown";
      this.#draw();
      this.#toolbar.element.scrollIntoView();
    };
    const left = missing.map((type) => medium(type).many.toLowerCase()).join(" and ");
    return [
      left && warning(`The service for ${left} did not answer, so these results are partial.`),
      this.#stage === "read" &&
        !isInOrder(this.grid.items, results) &&
        button("sliders", "Sort in the late results", sort, {
          class: "button primary floating",
        }),
    ];
  }
}
