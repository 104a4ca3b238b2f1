/** Beside the viewer: why an object matched, its tags, its metadata and where it is. */

/** @import { Details, Hit, Metadata } from "../api/types.js" */
/** @import { Child } from "../lib/dom.js" */
import { h, styled } from "../lib/dom.js";
import { bytes, clock, percent, place } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { nameOf } from "../query/categories.js";
import { tagEditor } from "./tags.js";

/** Whole pixels, or a model's own units. @param {number} length */
const side = (length) => String(Number.isInteger(length) ? length : Number(length.toPrecision(4)));
/** @type {Record<string, (value: number) => string>} */
const UNITS = {
  size: bytes,
  width: side,
  height: side,
  depth: side,
  duration: (seconds) => clock(seconds, seconds < 10 ? 1 : 0),
  exposure: (seconds) =>
    seconds && seconds < 0.3 ? `1/${Math.round(1 / seconds)} s` : `${seconds} s`,
  aperture: (number) => `f/${number}`,
  focal_length: (millimetres) => `${millimetres} mm`,
  sample_rate: (rate) => `${rate / 1000} kHz`,
  frame_rate: (rate) => `${rate} fps`,
  triangles: (count) => count.toLocaleString("en"),
  vertices: (count) => count.toLocaleString("en"),
};
/** @type {Record<string, string>} */
const SAME = { image: "picture", audio: "recording", video: "footage or sound", model3d: "shape" };

/** @param {string} title @param {Child[]} children */
export const section = (title, ...children) => h("section", {}, h("h3", {}, title), ...children);

/** @param {string} label @param {number} score @param {number} part Of it, drawn solid. */
function scoreRow(label, score, part = score) {
  const meter = styled(h("span", { class: "meter" }), { level: part, reach: score });
  return h("li", {}, h("span", {}, label), meter, h("span", { class: "time" }, percent(score)));
}

/** @param {Hit} hit */
function why({ score, scores, contributions, verified, media_type }) {
  const rows = Object.entries(scores)
    .map(([category, alone]) => ({ category, alone, part: contributions[category] ?? 0 }))
    .filter(({ alone }) => alone > 0)
    .sort((one, other) => other.part - one.part || other.alone - one.alone)
    .map(({ category, alone, part }) => scoreRow(nameOf(category), alone, verified ? alone : part));
  const verdict = verified
    ? h(
        "span",
        { class: "proof" },
        icon("check"),
        `Verified: the same ${SAME[media_type] ?? "content"}`,
      )
    : "Similar";
  return section(
    "Why it matched",
    h("p", { class: "verdict" }, h("b", {}, percent(score)), verdict),
    h("ul", { class: "scores" }, ...rows),
    !verified &&
      h(
        "p",
        { class: "hint" },
        `Each bar is one score. The solid parts add up to ${percent(score)}.`,
      ),
  );
}

/** @param {Metadata} metadata */
export function metadataList(metadata) {
  const rows = Object.entries(metadata).flatMap(([key, value]) => {
    const unit = typeof value === "number" && Object.hasOwn(UNITS, key) && UNITS[key](value);
    const text = unit || (typeof value === "boolean" ? (value ? "Yes" : "No") : String(value));
    const label = key === "iso" ? "ISO" : key.replaceAll("_", " ");
    return [h("dt", {}, label), h("dd", {}, text.replace(/^(\d{4}-\d\d-\d\d)T/, "$1 "))];
  });
  return h("dl", {}, ...rows);
}

/** @param {string[]} paths */
export function pathList(paths) {
  const breakable = (/** @type {string} */ path) =>
    place(path)
      .split(/(?<=\/)/)
      .flatMap((part) => [part, h("wbr")]);
  return h("ul", { class: "paths" }, ...paths.map((path) => h("li", {}, ...breakable(path))));
}

/** @param {Details} object @param {Hit | undefined} hit */
export function factsOf(object, hit) {
  const { classes, paths, metadata } = object;
  const known = classes.flatMap(({ name, description, score }) => [
    scoreRow(name, score),
    h("li", { class: "hint" }, description),
  ]);
  return [
    hit && why(hit),
    known.length > 0 && section("Recognised as", h("ul", { class: "scores" }, ...known)),
    section("Tags", tagEditor(object)),
    section("Details", metadataList(metadata)),
    section(paths.length > 1 ? "Identical files" : "File", pathList(paths)),
  ];
}
