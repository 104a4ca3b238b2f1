/** One term in the builder. */

/** @import { Category } from "../api/types.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Term } from "../query/terms.js" */
import { iconButton } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { iconOf, isNegative, TYPES } from "../query/terms.js";
import { classPicker } from "./classes.js";
import { fileEditor, preview } from "./file.js";
import { motionPad } from "./motion.js";
import { recorder } from "./recorder.js";
import { colourPad, linePad } from "./sketchpad.js";
import { tuning } from "./tuning.js";

/**
 * @typedef {object} Editing
 * @property {Term} term Always up to date.
 * @property {(changes: Partial<Term>) => void} change Leaves the card as it is.
 * @property {(changes: Partial<Term>) => void} replace Draws the card anew, and Back undoes it.
 */

/** @type {Record<string, (editing: Editing) => Child[]>} */
const EDITORS = {
  text: ({ term, change }) => {
    const field = h("input", { type: "text", "aria-label": "Words", value: term.text });
    field.placeholder = "What it shows, says or is called";
    field.onchange = () => change({ text: field.value });
    return [field];
  },
  file: fileEditor,
  paint: colourPad,
  lines: linePad,
  audio: recorder,
  hum: recorder,
  motion: motionPad,
  class: classPicker,
  like: ({ term }) => [preview(term)],
};

/**
 * @param {Editing} editing
 * @param {Category[]} offered
 * @param {boolean} hasOthers
 * @param {() => void} remove
 */
export function card(editing, offered, hasOthers, remove) {
  const { term, replace } = editing;
  const { label } = TYPES[term.type];
  const title = (["file", "like"].includes(term.type) && term.name) || label;
  const negate = () => replace({ weight: -(term.weight ?? 1) });
  const negated = { "aria-pressed": String(isNegative(term)) };
  const sliders = tuning(editing, offered, hasOthers);
  const header = h(
    "header",
    {},
    icon(iconOf(term)),
    h("h3", { title }, title),
    (hasOthers || isNegative(term)) && iconButton("less", "Avoid this", negate, negated),
    iconButton("close", `Remove ${title}`, remove),
  );
  const body = EDITORS[term.type](editing);
  const attributes = { class: "card", role: "group", "aria-label": label, tabindex: -1 };
  return {
    element: h("div", attributes, header, ...body, sliders.element),
    refresh: sliders.refresh,
  };
}
