/** Drawing on a canvas by mouse, finger, stylus or keyboard. */

import { ARROWS, clamp, h, placeIn, styled } from "../lib/dom.js";

/** In thousandths of the pad. Leaving out nearer points keeps the address short. */
const LEAST_STEP = 8;
const KEY_STEP = 40;

/**
 * Wraps a canvas in a pad, which reports the points of the stroke so far.
 * @param {HTMLCanvasElement} canvas
 * @param {string} label
 * @param {(points: number[], finished: boolean) => void} onStroke
 */
export function pad(canvas, label, onStroke) {
  /** @type {number[] | undefined} */
  let points;
  let [x, y] = [500, 500];

  /** @param {number} across @param {number} down */
  function move(across, down) {
    [x, y] = [across, down].map((value) => Math.round(clamp(value, 0, 1000)));
    styled(element, { x: `${x / 10}%`, y: `${y / 10}%` });
    const [lastX, lastY] = points?.slice(-2) ?? [];
    if (!points || Math.hypot(x - lastX, y - lastY) < LEAST_STEP) return;
    points.push(x, y);
    onStroke(points, false);
  }

  function press() {
    points = [x, y];
    onStroke(points, false);
  }

  function lift() {
    if (points) onStroke(points, true);
    points = undefined;
  }

  /** @param {PointerEvent} event */
  function follow(event) {
    const [across, down] = placeIn(canvas, event);
    if (event.isPrimary) move(across * 1000, down * 1000);
  }

  const element = h(
    "div",
    {
      class: "pad",
      role: "application",
      tabindex: 0,
      "aria-label": `${label}. Arrow keys move the pen, and Space lowers or lifts it.`,
      onpointermove: follow,
      onpointerup: lift,
      onpointercancel: lift,
      onblur: lift,
    },
    canvas,
  );
  element.onpointerdown = (event) => {
    if (event.button || !event.isPrimary) return;
    lift();
    element.setPointerCapture(event.pointerId);
    follow(event);
    press();
  };
  element.onkeydown = (event) => {
    const arrow = ARROWS[event.key];
    if (arrow) move(x + arrow[0] * KEY_STEP, y + arrow[1] * KEY_STEP);
    else if (event.key === " ") (points ? lift : press)();
    else return;
    event.preventDefault();
  };
  return element;
}
