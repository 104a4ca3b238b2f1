/** A term's sliders: how exact it is, and what it and each of its categories weigh. */

/** @import { Category, Weights } from "../api/types.js" */
/** @import { Editing } from "./card.js" */
import { fill, h } from "../lib/dom.js";
import { nameOf, STOPS } from "../query/categories.js";
import { isNegative, isReady, kindOf } from "../query/terms.js";

const HEAVIEST = 4;
const LEAST_STOP = 10;

/**
 * The scale is squared, since the default mixes have weights from 0.05 to 4.
 * @param {string} label
 * @param {number} weight
 * @param {(weight: number) => void} onInput
 * @param {() => boolean} isNeeded While so, it stops short of 0.
 */
function weightSlider(label, weight, onInput, isNeeded, title = "") {
  const value = Math.round(100 * Math.sqrt(weight / HEAVIEST));
  const slider = h("input", { type: "range", max: 100, step: 2, value });
  const figure = h("span", { class: "time", "aria-hidden": "true" }, String(weight));
  slider.ariaValueText = String(weight);
  slider.oninput = () => {
    if (isNeeded()) slider.valueAsNumber = Math.max(slider.valueAsNumber, LEAST_STOP);
    const chosen = Number((HEAVIEST * (slider.valueAsNumber / 100) ** 2).toPrecision(2));
    figure.textContent = slider.ariaValueText = String(chosen);
    onInput(chosen);
  };
  return h("label", { class: "weight", title }, h("span", {}, label), slider, figure);
}

/**
 * @param {Editing} editing
 * @param {Category[]} offered
 * @param {() => void} onMove
 */
function exactnessSlider({ term, change }, offered, onMove) {
  const kind = kindOf(term);
  const stops = STOPS[kind];
  if (!stops) return undefined;
  const usual = stops.findIndex((stop) => !stop.categories);
  const value = usual + (term.exactness ?? 0);
  const slider = h("input", {
    type: "range",
    max: stops.length - 1,
    value,
    "aria-label": "Exactness",
  });
  const says = h("p", { class: "says" });
  const describe = () =>
    (says.textContent = slider.ariaValueText = stops[slider.valueAsNumber].says);
  slider.oninput = () => {
    const wanted = stops[slider.valueAsNumber].categories;
    const held = Object.entries(wanted ?? {}).filter(([name]) =>
      offered.some((one) => one.name === name && one.extracted && one.terms.includes(kind)),
    );
    // If the library has none of them, the server says how to add them.
    const categories = held.length ? Object.fromEntries(held) : wanted;
    change({ exactness: slider.valueAsNumber - usual || undefined, categories });
    describe();
    onMove();
  };
  describe();
  const ends = ["Roughly like", "Exactly this"].map((end) => h("span", {}, end));
  return h("div", { class: "exactness" }, h("div", { class: "ends" }, ...ends), slider, says);
}

/**
 * @param {Editing} editing
 * @param {Category[]} offered
 * @param {boolean} hasOthers Whether the query has other terms to weigh it against.
 */
export function tuning(editing, offered, hasOthers) {
  const { term, change } = editing;
  const [exactness, sliders] = [h("div"), h("div", { class: "weights" })];
  const weights = h("details", {}, h("summary", {}, "Weights"), sliders);
  /** The mix that the server chose, if the term names none. @type {Weights} */
  let usual = {};
  let kind = "";

  function showWeights() {
    const mix = { ...(term.categories ?? usual) };
    const names = Object.keys(mix).length > 1 ? Object.keys(mix) : [];
    const sign = isNegative(term) ? -1 : 1;
    const weighTerm = (/** @type {number} */ weight) => change({ weight: sign * weight });
    fill(
      sliders,
      hasOthers &&
        isReady(term) &&
        weightSlider("This term", Math.abs(term.weight ?? 1), weighTerm, () => true),
      ...names.map((name) => {
        /** @param {number} weight */
        const weigh = (weight) =>
          change({ categories: { ...Object.assign(mix, { [name]: weight }) } });
        const summary = offered.find((one) => one.name === name)?.summary;
        const isLast = () => names.every((other) => other === name || !mix[other]);
        return weightSlider(nameOf(name), mix[name], weigh, isLast, summary);
      }),
    );
    weights.hidden = !sliders.childElementCount;
  }

  /** Follows what the search found out about the term. @param {Weights} [searched] */
  function refresh(searched) {
    if (kind !== kindOf(term)) fill(exactness, exactnessSlider(editing, offered, showWeights));
    kind = kindOf(term);
    if (searched && !term.categories) usual = searched;
    if (!sliders.contains(document.activeElement)) showWeights();
  }

  refresh();
  return { element: h("div", { class: "tuning" }, exactness, weights), refresh };
}
