/** Turns a sketch's strokes into pixels, for the pad and for the search alike. */

/** @import { Stroke, Term } from "./terms.js" */
import { request, thumbnailAddress } from "../api/http.js";
import { h, paper } from "../lib/dom.js";
import { fileOf } from "./files.js";

const WIDTH = 768;
const HEIGHT = 576;

/** The picture that is drawn over, if any. @param {Term} term */
export async function groundOf(term) {
  if (!term.file && !term.id) return undefined;
  const picture = term.id ? (await request(thumbnailAddress(term.id))).blob() : fileOf(term);
  return createImageBitmap(await picture, { resizeWidth: WIDTH, resizeQuality: "high" }).catch(
    () => {
      throw new Error(`This browser cannot open ${term.name} to draw over it.`);
    },
  );
}

/** @param {CanvasRenderingContext2D} context @param {Stroke} stroke */
export function trace(context, { width, points }) {
  const [across, down] = [context.canvas.width / 1000, context.canvas.height / 1000];
  context.lineCap = context.lineJoin = "round";
  context.lineWidth = width * across;
  context.beginPath();
  // The offset lets a single point leave a dot.
  context.moveTo(points[0] * across + 0.01, points[1] * down);
  for (let at = 0; at < points.length; at += 2) {
    context.lineTo(points[at] * across, points[at + 1] * down);
  }
  context.stroke();
}

/**
 * What is left unpainted stays transparent, and so counts for nothing in a colour sketch.
 * @param {HTMLCanvasElement} canvas
 * @param {Term} term
 * @param {ImageBitmap} [ground]
 */
export function paint(canvas, { type, strokes = [] }, ground) {
  canvas.width = WIDTH;
  canvas.height = ground?.height ?? HEIGHT;
  const context = paper(canvas);
  for (const stroke of strokes) {
    context.globalCompositeOperation = stroke.ink === "eraser" ? "destination-out" : "source-over";
    context.strokeStyle = stroke.ink;
    trace(context, stroke);
  }
  context.globalCompositeOperation = "destination-over";
  if (ground) context.drawImage(ground, 0, 0);
  context.fillStyle = ground || type === "lines" ? "white" : "transparent";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.globalCompositeOperation = "source-over";
  return canvas;
}

/** @param {Term} term @returns {Promise<Blob>} */
export async function sketchFile(term) {
  const canvas = paint(h("canvas"), term, await groundOf(term));
  return new Promise((resolve) => canvas.toBlob((png) => resolve(png ?? new Blob())));
}
