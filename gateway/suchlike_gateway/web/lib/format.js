/** Numbers and names as people read them. */

/** @import { Metadata } from "../api/types.js" */
/** @import { IconName } from "./icons.js" */

/** @type {Record<string, {one: string, many: string, icon: IconName}>} */
const MEDIA = {
  image: { one: "Image", many: "Images", icon: "image" },
  video: { one: "Video", many: "Videos", icon: "video" },
  audio: { one: "Audio", many: "Audio", icon: "audio" },
  model3d: { one: "3D model", many: "3D models", icon: "model3d" },
};

/** @param {string} type A media type, which may be a plug-in's. */
export function medium(type) {
  return MEDIA[type] ?? { one: type, many: type, icon: /** @type {IconName} */ ("file") };
}

/** @param {number} seconds */
export function clock(seconds, decimals = 0) {
  const whole = Math.floor(Math.max(seconds, 0));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const padded = (/** @type {number} */ number) => String(number).padStart(2, "0");
  const fraction = decimals ? `.${Math.floor((seconds - whole) * 10 ** decimals + 1e-6)}` : "";
  return `${hours ? `${hours}:${padded(minutes)}` : minutes}:${padded(whole % 60)}${fraction}`;
}

/** A time in an object, where each second of a paged picture is a page.
 * @param {Metadata} metadata @param {number} seconds */
export function moment(metadata, seconds) {
  return metadata.pages ? `Page ${Math.floor(seconds) + 1}` : clock(seconds);
}

/** @param {number} count */
export function bytes(count) {
  const step = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), 4);
  const number = (count / 1000 ** step).toLocaleString("en", { maximumSignificantDigits: 3 });
  return `${number} ${["B", "kB", "MB", "GB", "TB"][step]}`;
}

/** @param {number} count @param {string} one */
export function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

/** Rounded down, so that only a verified match reads 90% or more. @param {number} score */
export function percent(score) {
  return `${Math.floor(score * 100 + 1e-6)}%`;
}

/** @param {unknown} error */
export function reason(error) {
  return error instanceof Error ? error.message : String(error);
}

const UPLOAD = /^upload:[0-9a-f]+\//;

/** @param {string} path */
export function isUpload(path) {
  return UPLOAD.test(path);
}

/** @param {string} path */
export function place(path) {
  return path.replace(UPLOAD, "Uploaded: ");
}
