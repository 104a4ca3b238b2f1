/** One object over the whole window, opened at its match. */

/** @import { Details, Hit, Item } from "../api/types.js" */
/** @import { Gallery } from "../gallery/gallery.js" */
import { json, objectAddress, request } from "../api/http.js";
import { refreshStatus } from "../api/status.js";
import { grader } from "../judging/grader.js";
import { blank, button, iconButton, spinner } from "../lib/controls.js";
import { ARROWS, fill, h, isTyping, pressShortcut } from "../lib/dom.js";
import { isUpload, reason } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { drawOver, findSimilar } from "../query/actions.js";
import { isHit } from "../query/hits.js";
import { amend, closeDetails, route } from "../router.js";
import { factsOf, section } from "./facts.js";
import { model } from "./model.js";
import { picture } from "./picture.js";
import { player } from "./player.js";
import { onSwipe } from "./swipe.js";
import { timeline } from "./timeline.js";

/** @typedef {{element: HTMLElement, seek?: (seconds: number) => void, close?: () => void}} Viewer */

/** @type {Record<string, typeof picture | undefined>} */
const VIEWERS = { audio: player, video: player, model3d: model };

export class DetailsDialog {
  #title = h("h2", { id: "details-title" });
  #body = h("div", { class: "body" });
  #download = h(
    "a",
    { class: "round", "aria-label": "Download", title: "Download" },
    icon("download"),
  );
  #steps = [
    iconButton("previous", "Previous", () => this.#step(-1)),
    iconButton("next", "Next", () => this.#step(1)),
  ];
  element = h(
    "dialog",
    { class: "details", "aria-labelledby": this.#title.id, tabindex: -1 },
    h(
      "header",
      {},
      iconButton("close", "Close", closeDetails),
      this.#title,
      this.#download,
      ...this.#steps,
    ),
    this.#body,
  );
  /** Those that Previous and Next go through. @type {Item[]} */
  #items = [];
  #id = "";
  /** @type {Hit | undefined} */
  #hit;
  /** @type {Viewer | undefined} */
  #viewer;
  #loading = new AbortController();
  #gallery;

  /** @param {Gallery} gallery */
  constructor(gallery) {
    this.#gallery = gallery;
    this.element.onclose = () => route.open && !this.element.open && closeDetails();
    this.element.onkeydown = (event) => {
      if (event.defaultPrevented || event.altKey || isTyping(event)) return;
      pressShortcut(this.element, event);
      this.#step(ARROWS[event.key]?.[0]);
    };
    onSwipe(this.#body, ".stage > img", (by) => this.#step(by));
  }

  /** Follows the route. After a reload, the results come later than the object. @param {Item[]} items */
  show(items) {
    this.#items = items;
    const position = items.findIndex(({ id }) => id === route.open);
    const item = items[position];
    const hit = item && isHit(item) ? item : undefined;
    this.#steps[0].disabled = position < 1;
    this.#steps[1].disabled = position < 0 || position === items.length - 1;
    if (route.open === this.#id && !hit === !this.#hit) return;
    const former = this.#id;
    [this.#id, this.#hit] = [route.open, hit];
    this.#loading.abort();
    this.#viewer?.close?.();
    this.#viewer = undefined;
    this.#download.hidden = true;
    this.#title.textContent = item?.name ?? "Details";
    fill(this.#body, route.open && spinner("Loading"));
    if (route.open) {
      if (!this.element.open) this.element.showModal();
      if (!this.#steps.some((step) => step.matches(":focus:enabled"))) this.element.focus();
      this.#load();
    } else {
      this.element.close();
      this.#gallery.returnTo(former);
    }
  }

  #step(by = 0) {
    const position = this.#items.findIndex(({ id }) => id === this.#id);
    const next = by && position >= 0 && this.#items[position + by];
    if (next) amend({ open: next.id, at: null });
  }

  /** @param {Details} object */
  async #removeUpload({ id, name }) {
    if (!confirm(`Remove the upload ${name} from the library?`)) return;
    await request(objectAddress(id), { method: "DELETE" });
    amend({ open: "", at: null });
    this.#gallery.remove(id);
    await refreshStatus();
  }

  async #load() {
    this.#loading = new AbortController();
    const { signal } = this.#loading;
    try {
      this.#draw(await json(objectAddress(this.#id), { signal }), this.#hit);
    } catch (error) {
      if (!signal.aborted)
        fill(this.#body, blank("warning", "It cannot be shown", h("p", {}, reason(error))));
    }
  }

  /** @param {Details} object @param {Hit | undefined} hit */
  #draw(object, hit) {
    const { id, name, media_type, segments } = object;
    let time = route.at ?? Math.max(hit?.segments[0].at ?? 0, 0);
    const isTimed =
      media_type === "image" ? !!object.metadata.pages : segments.some(({ end }) => end);
    const line = isTimed
      ? timeline(object, hit, (seconds) => {
          viewer.seek?.(seconds);
          amend({ at: Math.round(seconds * 1000) / 1000 });
        })
      : undefined;
    const viewer = (VIEWERS[media_type] ?? picture)(
      { ...object, thumbnail: hit?.thumbnail ?? object.thumbnail },
      time,
      (seconds) => {
        time = seconds;
        line?.show(seconds);
      },
    );
    const part = () => (isTimed && segments.findLast(({ start }) => start <= time)?.id) || id;

    const actions = h(
      "div",
      { class: "row" },
      button("search", "Find similar", () => findSimilar(object, id), { class: "button primary" }),
      isTimed &&
        segments.length > 1 &&
        button("search", "Like this part", () => findSimilar(object, part())),
      ["image", "video"].includes(media_type) &&
        button("brush", "Draw over", () => drawOver(object, part())),
      object.paths.every(isUpload) && button("trash", "Remove", () => this.#removeUpload(object)),
    );
    const { ratings } = this.#gallery;
    const rating = hit && ratings && section("Your rating", grader(hit, () => ratings).element);
    this.#viewer = viewer;
    Object.assign(this.#download, {
      href: `${objectAddress(id)}/content`,
      download: name,
      hidden: false,
    });
    this.#title.textContent = name;
    fill(
      this.#body,
      h("div", { class: "viewer" }, viewer.element, line?.element),
      h("div", { class: "side" }, rating, actions, ...factsOf(object, hit)),
    );
    const current = this.#body.querySelector(".moments [aria-current=true]");
    current?.scrollIntoView({ block: "nearest", inline: "center" });
  }
}
