/** Under a player: the whole object as a bar with its matches, and their pictures. */

/** @import { Details, Hit, Segment } from "../api/types.js" */
import { thumbnailAddress } from "../api/http.js";
import { inParts } from "../lib/controls.js";
import { h, placeIn, styled } from "../lib/dom.js";
import { moment, percent } from "../lib/format.js";

import { matchesOf } from "../query/hits.js";

const MOMENTS_AT_ONCE = 100;

/**
 * Without a search, the pictures are those of all shots or pages.
 * @param {Details} object
 * @param {Hit | undefined} hit
 * @param {(seconds: number) => void} seek
 */
export function timeline({ segments, metadata, media_type }, hit, seek) {
  const duration = segments[segments.length - 1].end;
  const share = (/** @type {number} */ seconds) => `${(100 * seconds) / duration}%`;
  const found = (hit ? matchesOf(hit) : []).flatMap((match) => [match, ...(match.then ?? [])]);
  const matches = [...new Map(found.toReversed().map((match) => [match.id, match])).values()];
  matches.sort((one, other) => one.start - other.start);

  const marks = matches.map(({ start, end, score }) => {
    const strength = (score / (hit?.score || 1)) ** 4;
    return styled(h("span", { class: "mark" }), {
      start: share(start),
      length: share(end - start),
      strength,
    });
  });
  const slider = h("input", {
    type: "range",
    max: duration,
    step: "any",
    "aria-label": "Position",
  });
  const bar = h("div", { class: "bar" }, ...marks, slider);
  slider.onchange = () => seek(Math.min(slider.valueAsNumber, duration - 0.01));
  bar.onpointermove = (event) => {
    bar.title = moment(metadata, placeIn(bar, event)[0] * duration);
  };

  /** @type {Map<Segment, HTMLElement>} */
  const buttons = new Map();
  /** @param {Segment & {at?: number, score?: number}} segment */
  function momentButton(segment) {
    const { id, start, end, at = start, score } = segment;
    // The segments that one clip covers all have that clip's start.
    const time = start <= at && at < end ? at : start;
    const picture =
      media_type !== "audio" && h("img", { src: thumbnailAddress(id), alt: "", loading: "lazy" });
    const caption = h(
      "span",
      {},
      moment(metadata, time),
      score !== undefined && h("b", {}, ` ${percent(score)}`),
    );
    const button = h("button", { type: "button", onclick: () => seek(time) }, picture, caption);
    buttons.set(segment, button);
    return button;
  }

  const listed = hit ? matches : media_type === "audio" ? [] : segments;
  const strip = h("div", {
    class: "moments",
    role: "group",
    "aria-label": hit ? "Matches" : "Segments",
  });

  /** @param {number} seconds */
  function show(seconds) {
    if (!slider.matches(":active")) slider.valueAsNumber = seconds;
    slider.ariaValueText = moment(metadata, seconds);
    for (const [{ start, end }, button] of buttons)
      button.ariaCurrent = String(start <= seconds && seconds < end);
  }

  const moments = listed.length > 0 && inParts(strip, listed, MOMENTS_AT_ONCE, momentButton);
  return { element: h("div", { class: "timeline" }, bar, moments), show };
}
