/** A pad whose strokes belong to a term, with undo. */

/** @import { Stroke } from "../query/terms.js" */
/** @import { Editing } from "./card.js" */
import { iconButton } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { pad } from "./pen.js";

/**
 * @param {Editing} editing
 * @param {string} label
 * @param {Omit<Stroke, "points">} tool Read at each stroke.
 * @param {(canvas: HTMLCanvasElement, strokes: Stroke[]) => void} render
 */
export function strokePad({ term, change }, label, tool, render, leastPoints = 1) {
  const canvas = h("canvas");
  /** @type {Stroke[]} */
  let cleared = [];
  const strokes = () => term.strokes ?? [];

  function redraw() {
    render(canvas, strokes());
    undo.disabled = !strokes().length && !cleared.length;
    clear.disabled = !strokes().length;
  }

  /** @param {Stroke[]} strokes */
  function keep(strokes) {
    change({ strokes });
    redraw();
  }

  const undo = iconButton("undo", "Undo", () =>
    keep(strokes().length ? strokes().slice(0, -1) : cleared.splice(0)),
  );
  const clear = iconButton("trash", "Clear", () => {
    cleared = [...strokes()];
    keep([]);
  });
  const element = pad(canvas, label, (points, finished) => {
    const all = [...strokes(), { ...tool, points }];
    if (!finished) render(canvas, all);
    else if (points.length >= 2 * leastPoints) keep(all);
    else redraw();
  });
  element.addEventListener("keydown", (event) => {
    if (event.key === "z" && (event.ctrlKey || event.metaKey)) undo.click();
  });
  redraw();
  return { element, redraw, buttons: h("span", { class: "push" }, undo, clear) };
}
