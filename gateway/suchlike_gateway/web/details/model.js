/** A 3D model that turns by dragging or the arrow keys, and zooms by wheel, pinch, + and -. */

/** @import { Details } from "../api/types.js" */
/** @import { Viewer } from "./details.js" */
import { objectAddress, request } from "../api/http.js";
import { spinner, warning } from "../lib/controls.js";
import { ARROWS, clamp, fill, h } from "../lib/dom.js";
import { reason } from "../lib/format.js";
import { meshRenderer } from "./mesh.js";

const RADIANS_PER_PIXEL = 0.008;
const PIXELS_PER_KEY = 25;
/** @type {Record<string, number | undefined>} */
const ZOOM_KEYS = { "+": 1.2, "=": 1.2, "-": 1 / 1.2 };

/** @param {Details} object @returns {Viewer} */
export function model(object) {
  const label = `${object.name}. Arrow keys turn it, and plus and minus zoom.`;
  const canvas = h("canvas", { role: "application", tabindex: 0, "aria-label": label });
  const element = h(
    "div",
    { class: "stage" },
    h("div", { class: "note" }, spinner("Loading"), "Preparing the model"),
  );
  const camera = { around: 0.61, above: 0.44, zoom: 0.9 };
  const closing = new AbortController();
  /** @type {Map<number, PointerEvent>} */
  const fingers = new Map();
  /** @type {ReturnType<typeof meshRenderer> | undefined} */
  let renderer;
  let frame = 0;

  function move(across = 0, down = 0, factor = 1) {
    camera.around -= across * RADIANS_PER_PIXEL;
    camera.above = clamp(camera.above + down * RADIANS_PER_PIXEL, -Math.PI / 2, Math.PI / 2);
    camera.zoom = clamp(camera.zoom * factor, 0.3, 12);
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => renderer?.draw(camera));
  }

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, event);
  };
  canvas.onlostpointercapture = (event) => fingers.delete(event.pointerId);
  canvas.onpointermove = (event) => {
    const last = fingers.get(event.pointerId);
    if (!last) return;
    fingers.set(event.pointerId, event);
    const other = [...fingers.values()].find((finger) => finger !== event);
    if (!other) return move(event.x - last.x, event.y - last.y);
    const [before, now] = [last, event].map(({ x, y }) => Math.hypot(x - other.x, y - other.y) + 1);
    move(0, 0, now / before);
  };
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      move(0, 0, Math.exp(-event.deltaY / 600));
    },
    { passive: false },
  );
  canvas.onkeydown = (event) => {
    const [arrow, factor] = [ARROWS[event.key], ZOOM_KEYS[event.key]];
    if ((!arrow && !factor) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const [across, down] = arrow ?? [0, 0];
    move(across * PIXELS_PER_KEY, down * PIXELS_PER_KEY, factor);
  };
  new ResizeObserver(() => move()).observe(canvas);

  request(`${objectAddress(object.id)}/excerpt`, { signal: closing.signal })
    .then(async (response) => {
      renderer = meshRenderer(canvas, await response.arrayBuffer());
      fill(element, canvas, h("div", { class: "note" }, "Drag to turn. Scroll or pinch to zoom."));
    })
    .catch((error) =>
      fill(element, h("img", { src: object.thumbnail, alt: "" }), warning(reason(error))),
    );

  function close() {
    closing.abort();
    renderer?.release();
  }

  return { element, close };
}
