/** Plays sound or video: the original if the browser can, or else one excerpt after another. */

/** @import { Details } from "../api/types.js" */
/** @import { Viewer } from "./details.js" */
import { objectAddress, request } from "../api/http.js";
import { button, spinner, warning } from "../lib/controls.js";
import { addressOf, fill, h } from "../lib/dom.js";
import { clock, reason } from "../lib/format.js";

/** Video has to be encoded anew, so a short part starts sooner. @type {Record<string, number>} */
const EXCERPT_SECONDS = { video: 20, audio: 120 };

/** @param {Details} object @param {number} at @param {(at: number) => void} onTime @returns {Viewer} */
export function player(object, at, onTime) {
  const isVideo = object.media_type === "video";
  const media = isVideo ? h("video", { playsinline: true, poster: object.thumbnail }) : h("audio");
  const [address, duration] = [objectAddress(object.id), Number(object.metadata.duration)];
  const note = h("div", { class: "note", role: "status" });
  /** The part of the object that is loaded, if it is not the original. @type {number[] | undefined} */
  let span;
  let loading = new AbortController();
  let time = at;

  /** @param {number} seconds */
  async function convert(seconds) {
    const start = Math.max(Math.min(seconds, duration - 1), 0);
    const end = Math.min(start + EXCERPT_SECONDS[object.media_type], duration);
    loading.abort();
    loading = new AbortController();
    const { signal } = loading;
    media.pause();
    span = [];
    fill(note, spinner("Converting"), "Converting for this browser");
    try {
      const excerpt = await request(`${address}/excerpt?start=${start}&end=${end}`, { signal });
      media.src = addressOf(await excerpt.blob(), signal);
      span = [start, end];
      fill(note, `A converted copy of ${clock(start)} to ${clock(end)}`);
    } catch (error) {
      if (!signal.aborted) fill(note, warning(reason(error)));
    }
  }

  /** @param {number} seconds */
  function seek(seconds) {
    time = seconds;
    onTime(time);
    if (!span || (span[0] <= seconds && seconds < span[1]))
      media.currentTime = seconds - (span?.[0] ?? 0);
    else convert(seconds);
  }

  media.ontimeupdate = () => {
    if (span?.length === 0 || !media.readyState) return;
    time = (span?.[0] ?? 0) + media.currentTime;
    onTime(time);
  };
  media.onended = () => span && span[1] < duration && convert(span[1]);
  media.onerror = () =>
    span ? fill(note, warning("This browser cannot play the file.")) : convert(time);
  // A browser that lacks only the picture's codec plays the sound, and reports nothing.
  media.onloadedmetadata = () =>
    media instanceof HTMLVideoElement && !media.videoWidth && !span && convert(time);
  Object.assign(media, { controls: true, autoplay: true, src: `${address}/content#t=${at}` });
  if (isVideo && object.metadata.sound) {
    fill(
      note,
      button(null, "No sound? Play a converted copy", () => convert(time), { class: "quiet" }),
    );
  }
  onTime(at);

  function close() {
    loading.abort();
    media.onerror = null;
    media.removeAttribute("src");
    media.load();
  }

  const cover = !isVideo && h("img", { src: object.thumbnail, alt: "", class: "cover" });
  return {
    element: h("div", { class: `stage ${object.media_type}` }, cover, media, note),
    seek,
    close,
  };
}
