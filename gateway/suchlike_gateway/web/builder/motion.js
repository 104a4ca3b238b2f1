/** Arrows for how things, and the background, move in a shot. */

/** @import { Stroke } from "../query/terms.js" */
/** @import { Editing } from "./card.js" */
import { choice } from "../lib/controls.js";
import { h, paper } from "../lib/dom.js";
import { trace } from "../query/drawing.js";
import { strokePad } from "./strokes.js";

const WIDTH = 768;
const HEIGHT = 432;
const HEAD = 26;
const LAYERS = [
  { value: "paths", label: "Things" },
  { value: "background", label: "Background" },
];

/** @param {HTMLCanvasElement} canvas @param {Stroke[]} strokes */
function drawArrows(canvas, strokes) {
  [canvas.width, canvas.height] = [WIDTH, HEIGHT];
  const context = paper(canvas);
  for (const stroke of strokes) {
    const ofThings = stroke.ink === "paths";
    context.strokeStyle = context.fillStyle = ofThings ? "#4456d6" : "#c2610c";
    context.setLineDash(ofThings ? [] : [4, 18]);
    trace(context, stroke);
    const tail = stroke.points
      .slice(-8)
      .map((value, at) => (value * (at % 2 ? HEIGHT : WIDTH)) / 1000);
    const [x, y] = tail.slice(-2);
    context.translate(x, y);
    context.rotate(Math.atan2(y - tail[1], x - tail[0]));
    context.fill(new Path2D(`M${HEAD} 0L${-HEAD / 2} ${HEAD * 0.7}V${-HEAD * 0.7}z`));
    context.resetTransform();
  }
}

/** @param {Editing} editing */
export function motionPad(editing) {
  const tool = { ink: "paths", width: 11 };
  const { element, buttons } = strokePad(editing, "Motion pad", tool, drawArrows, 2);
  element.classList.add("screen");
  const layers = choice("What moves", LAYERS, tool.ink, (ink) => Object.assign(tool, { ink }));
  return [
    element,
    h("div", { class: "row" }, layers, buttons),
    h(
      "p",
      { class: "hint" },
      "Draw the way it goes. When the camera pans right, the background moves left.",
    ),
  ];
}
