/** The views beside the gallery. */

/** @import { Item } from "../api/types.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { IconName } from "../lib/icons.js" */
import { onStatus } from "../api/status.js";
import { blank, button, spinner } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { reason } from "../lib/format.js";
import { duplicatesPage } from "./duplicates.js";
import { ratingsPage } from "./ratings.js";
import { statusPage } from "./status.js";

/** @typedef {(reload: () => void) => Promise<{content: Child[], items?: Item[]}>} Page */

/** @type {Map<string, {title: string, icon: IconName, load: Page}>} */
export const PAGES = new Map([
  ["duplicates", { title: "Duplicates", icon: "copies", load: duplicatesPage }],
  ["ratings", { title: "Ratings", icon: "star", load: ratingsPage }],
  ["status", { title: "Status", icon: "pulse", load: statusPage }],
]);

export class Pages {
  #content = h("div", { class: "content" });
  #title = h("h1");
  element = h("div", { class: "page" }, this.#title, this.#content);
  /** The objects that the page shows. @type {Item[]} */
  items = [];
  #view = "";
  /** Counts the loads, of which only the last may show or repeat itself. */
  #loads = 0;

  constructor() {
    onStatus(() => this.#view === "status" && this.#load());
  }

  /** @param {string} view */
  show(view) {
    if (view === this.#view) return;
    [this.#view, this.items] = [view, []];
    this.#title.textContent = PAGES.get(view)?.title ?? "";
    fill(this.#content, spinner("Loading"));
    this.#load();
  }

  async #load() {
    const turn = ++this.#loads;
    const reload = () => {
      if (turn === this.#loads) this.#load();
    };
    const loaded = await PAGES.get(this.#view)
      ?.load(reload)
      .catch((error) => {
        const retry = button(null, "Try again", reload);
        return {
          content: [blank("warning", "That did not work", h("p", {}, reason(error)), retry)],
          items: [],
        };
      });
    if (!loaded || turn !== this.#loads) return;
    this.items = loaded.items ?? [];
    fill(this.#content, ...loaded.content);
  }
}
