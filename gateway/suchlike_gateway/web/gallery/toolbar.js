/** Above the gallery: what was asked, how much was found, and the media to look in. */

/** @import { Term } from "../query/terms.js" */
import { status } from "../api/status.js";
import { preview } from "../builder/file.js";
import { button, choice, iconButton, spinner } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { medium } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { removeTerm } from "../query/actions.js";
import { describeFilter } from "../query/filters.js";
import { iconOf, isReady, titleOf } from "../query/terms.js";
import { amend, go, route } from "../router.js";

import { activity } from "./activity.js";

const ORDER = ["image", "video", "audio", "model3d"];

/** @param {Node} picture @param {string} title @param {() => void} remove */
function chip(picture, title, remove) {
  const edit = { type: "button", title: "Edit", onclick: () => go({ builder: true }) };
  const face = h("button", edit, picture, h("span", {}, title));
  return h("span", { class: "chip" }, face, iconButton("close", `Remove ${title}`, remove));
}

/** @param {Term} term @param {number} position */
function termChips(term, position) {
  if (!isReady(term)) return [];
  const still = (term.id || term.medium === "image") && preview(term);
  const picture = h("span", { class: "face" }, icon(iconOf(term)), still);
  const join = position > 0 && h("span", { class: "join" }, term.join ?? "and");
  return [join, chip(picture, titleOf(term), () => removeTerm(position))];
}

/** @param {string} filter */
function filterChip(filter) {
  const remove = () => go({ where: route.where.filter((other) => other !== filter) });
  return chip(h("span", { class: "face" }, icon("filter")), describeFilter(filter), remove);
}

export function toolbar() {
  const [title, count] = [h("h1"), h("span", { class: "count", role: "status" })];
  const [busy, media, chips] = [
    spinner("Searching"),
    h("div", { class: "media" }),
    h("div", { class: "chips" }),
  ];
  const refine = button("sliders", "Refine", () => go({ builder: true }));
  const rate = button("star", "Rate", () => amend({ rating: !route.rating }));
  const legend = h(
    "p",
    { class: "hint" },
    "Grade each result from 0, not relevant, to 3, just what you wanted. Export the grades under Ratings.",
  );
  const shown = { media: "", chips: "" };

  /** Leaves alone what has not changed, so that it keeps the focus.
   * @param {keyof typeof shown} part @param {unknown} state @param {() => void} draw */
  function redraw(part, state, draw) {
    if (shown[part] !== JSON.stringify(state)) draw();
    shown[part] = JSON.stringify(state);
  }

  /** @param {boolean} searching @param {boolean} running @param {string} found */
  function show(searching, running, found) {
    title.textContent = searching ? "Results" : "Library";
    if (count.textContent !== found) count.textContent = found;
    element.classList.toggle("searching", searching);
    busy.hidden = !running;
    refine.hidden = !searching || route.builder;
    rate.hidden = !searching;
    rate.ariaPressed = String(route.rating);
    const types = [...new Set([...ORDER, ...Object.keys(status.objects)])].filter(
      (type) => status.objects[type] || type === route.type,
    );
    redraw("media", types, () => {
      const options = types.map((value) => ({ value, label: medium(value).many }));
      const all = [{ value: "", label: "All" }, ...options];
      fill(
        media,
        choice("Media type", all, route.type, (type) => go({ type })),
      );
    });
    for (const [position, radio] of media.querySelectorAll("input").entries()) {
      radio.checked = (types[position - 1] ?? "") === route.type;
    }
    media.hidden = types.length < 2 && !route.type;
    redraw("chips", [route.terms, route.where, route.builder], () => {
      // Words alone are in the search box already.
      const terms = route.terms.length === 1 && route.terms[0].text ? [] : route.terms;
      fill(
        chips,
        ...(route.builder ? [] : [...terms.flatMap(termChips), ...route.where.map(filterChip)]),
      );
    });
    legend.hidden = !searching || !route.rating;
  }

  const heading = h("div", { class: "heading" }, title, count, busy, activity());
  const element = h(
    "div",
    { class: "toolbar" },
    heading,
    media,
    h("div", { class: "row" }, refine, rate),
    chips,
    legend,
  );
  return { element, show };
}
