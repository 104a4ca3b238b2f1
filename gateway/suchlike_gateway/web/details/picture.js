/** A picture at full size: the original if browsers show it, or else a large JPEG of it. */

/** @import { Details } from "../api/types.js" */
/** @import { Viewer } from "./details.js" */
import { objectAddress, request } from "../api/http.js";
import { warning } from "../lib/controls.js";
import { h, placeIn, styled } from "../lib/dom.js";
import { reason } from "../lib/format.js";

const SHOWN_AS_THEY_ARE = /^(jpeg|png|gif|webp|avif|bmp)$/i;
const LARGEST_BYTES = 25e6;
const LARGEST_PIXELS = 50e6;
const LEAST_ZOOM = 2;

/** A click shows the picture's own pixels, and the mouse then moves over it. Fingers pinch.
 * @param {HTMLElement} stage @param {HTMLImageElement} image */
function magnify(stage, image) {
  stage.onpointermove = (event) => {
    const [x, y] = placeIn(stage, event);
    styled(image, { origin: `${100 * x}% ${100 * y}%` });
  };
  image.onpointerup = ({ pointerType, button }) => {
    if (pointerType !== "mouse" || button) return;
    const { naturalWidth, naturalHeight, clientWidth, clientHeight } = image;
    const zoom = Math.max(naturalWidth / clientWidth, naturalHeight / clientHeight, LEAST_ZOOM);
    styled(image, { zoom }).classList.toggle("zoomed");
  };
}

/** @param {Details} object @param {number} at @param {(at: number) => void} onTime @returns {Viewer} */
export function picture(object, at, onTime) {
  const { format, size, width, height, pages } = object.metadata;
  const isLight = Number(size) <= LARGEST_BYTES && Number(width) * Number(height) <= LARGEST_PIXELS;
  const address = objectAddress(object.id);
  const image = h("img", { alt: object.name, src: object.thumbnail, draggable: "false" });
  image.onload = () => styled(image, { ratio: image.naturalWidth / image.naturalHeight });
  const element = h("div", { class: "stage still" }, image);
  let wanted = -1;

  /** The thumbnail stands in until the picture has come. @param {number} page @param {string} src */
  async function load(page, src) {
    await h("img", { src }).decode();
    if (page === wanted) image.src = src;
  }

  /** @param {number} seconds */
  async function seek(seconds) {
    const page = pages ? Math.floor(seconds) : 0;
    onTime(seconds);
    if (page === wanted) return;
    wanted = page;
    const excerpt = `${address}/excerpt?start=${page}&end=${page + 1}`;
    const asItIs = isLight && SHOWN_AS_THEY_ARE.test(String(format));
    await (asItIs ? load(page, `${address}/content`) : Promise.reject())
      .catch(() => load(page, excerpt))
      // Only a request of our own can read why the server refused.
      .catch(() => request(excerpt))
      .catch((error) => element.append(warning(reason(error))));
  }

  magnify(element, image);
  seek(at);
  return { element, seek };
}
