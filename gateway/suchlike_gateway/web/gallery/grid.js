/** A grid of any length, of which only the rows near the window exist. */

/** @import { Item } from "../api/types.js" */
import { ARROWS, h, styled } from "../lib/dom.js";

const SPARE_ROWS = 2;
const GLIDE = { duration: 260, easing: "cubic-bezier(0.2, 0, 0, 1)" };
const CALM = matchMedia("(prefers-reduced-motion: reduce)");

/** @typedef {{element: HTMLElement, show: (item: Item) => void}} Tile */

export class Grid {
  element = h("ul", { class: "grid", "aria-label": "Files" });
  /** @type {Item[]} */
  items = [];
  /** @type {Map<string, Tile & {item?: Item, place?: string}>} */
  #tiles = new Map();
  #makeTile;
  #onNearEnd;

  /** @param {(item: Item) => Tile} makeTile @param {() => void} onNearEnd */
  constructor(makeTile, onNearEnd) {
    this.#makeTile = makeTile;
    this.#onNearEnd = onNearEnd;
    addEventListener("scroll", () => this.#draw(), { passive: true });
    addEventListener("resize", () => this.#draw());
    new ResizeObserver(() => requestAnimationFrame(() => this.#draw())).observe(this.element);
    this.element.onkeydown = (event) => this.#onKey(event);
  }

  /** Tiles that stay glide to their new places. @param {Item[]} items */
  show(items) {
    this.items = items;
    this.#draw(!CALM.matches);
  }

  /** For a change in how tiles look. */
  redraw() {
    for (const tile of this.#tiles.values()) tile.item = undefined;
    this.#draw();
  }

  /** Scrolls to a tile, and gives it the focus. @param {string} id */
  focus(id) {
    this.#draw(false, id);
    const tile = this.#tiles.get(id)?.element;
    tile?.querySelector("a")?.focus({ preventScroll: true });
    tile?.scrollIntoView({ block: "nearest" });
  }

  #focused() {
    return [...this.#tiles].find(([, tile]) => tile.element.contains(document.activeElement))?.[0];
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const [arrow, id] = [ARROWS[event.key], this.#focused()];
    if (!arrow || event.altKey) return;
    event.preventDefault();
    const next =
      this.items.findIndex((item) => item.id === id) + arrow[0] + arrow[1] * this.#layout().columns;
    if (this.items[next]) this.focus(this.items[next].id);
  }

  /** The pixels that some tiles take up. @param {number} count */
  heightOf(count) {
    const { columns, pitch } = this.#layout();
    return Math.ceil(count / columns) * pitch;
  }

  #layout() {
    const { top, width: across } = this.element.getBoundingClientRect();
    const style = getComputedStyle(this.element);
    const [least, gap, caption] = ["least", "gap", "caption"].map((name) =>
      Number.parseFloat(style.getPropertyValue(`--${name}`)),
    );
    const columns = Math.max(Math.floor((across + gap) / (least + gap)), 1);
    const width = (across + gap) / columns - gap;
    return { top, columns, width, gap, pitch: Math.round(width * 0.75) + caption + gap };
  }

  /** @param {string} [kept] A tile that stays even out of view. */
  #draw(glides = false, kept = this.#focused()) {
    const { top, columns, width, gap, pitch } = this.#layout();
    if (!(width > 0)) return;
    const rows = Math.ceil(this.items.length / columns);
    styled(this.element, { width: `${width}px`, height: `${rows * pitch}px` });

    // One row stays even out of view, for Tab to land on.
    const first = Math.max(Math.min(Math.floor(-top / pitch) - SPARE_ROWS, rows - 1), 0) * columns;
    const end = Math.max(Math.ceil((innerHeight - top) / pitch) + SPARE_ROWS, 1) * columns;
    const wanted = new Set(this.items.slice(first, end).map((_, offset) => first + offset));
    if (kept) wanted.add(this.items.findIndex((item) => item.id === kept));
    const positions = [...wanted]
      .filter((position) => position >= 0)
      .sort((one, other) => one - other);

    const ids = new Set(positions.map((position) => this.items[position].id));
    for (const [id, tile] of this.#tiles) {
      if (ids.has(id)) continue;
      this.#tiles.delete(id);
      // Or else the pictures of tiles that were rushed past would hold up those in view.
      tile.element.querySelector("img")?.removeAttribute("src");
      tile.element.remove();
    }
    const elements = positions.map((position) => {
      const place = `${Math.round((position % columns) * (width + gap))}px ${Math.floor(position / columns) * pitch}px`;
      return this.#put(position, place, glides);
    });
    this.#order(elements);
    if (end + 8 * columns >= this.items.length) this.#onNearEnd();
  }

  /** @param {number} position @param {string} place @param {boolean} glides */
  #put(position, place, glides) {
    const item = this.items[position];
    /** @type {Tile & {item?: Item, place?: string}} */
    const tile = this.#tiles.get(item.id) ?? this.#makeTile(item);
    this.#tiles.set(item.id, tile);
    if (tile.item !== item) tile.show(item);
    if (tile.place !== place) {
      tile.element.style.translate = place;
      if (glides && tile.place) tile.element.animate({ translate: [tile.place, place] }, GLIDE);
    }
    tile.element.ariaPosInSet = String(position + 1);
    tile.element.ariaSetSize = String(this.items.length);
    return Object.assign(tile, { item, place }).element;
  }

  /** Tab follows the document. The focused tile is never moved, which would blur it.
   * @param {HTMLElement[]} elements */
  #order(elements) {
    let next = this.element.firstElementChild;
    for (const element of elements) {
      if (element === next || element.contains(document.activeElement)) {
        next = element.nextElementSibling;
      } else this.element.insertBefore(element, next);
    }
  }
}
