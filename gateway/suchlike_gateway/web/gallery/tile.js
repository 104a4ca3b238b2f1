/** One object in the gallery. */

/** @import { Hit, Item } from "../api/types.js" */
/** @import { Ratings } from "../judging/ratings.js" */
import { grader } from "../judging/grader.js";
import { iconButton } from "../lib/controls.js";
import { fill, h, pressShortcut } from "../lib/dom.js";
import { clock, counted, medium, moment, percent } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { giveFeedback } from "../query/actions.js";
import { isHit, MOST_SEGMENTS, matchesOf, partOf } from "../query/hits.js";
import { HOME, link } from "../router.js";

/** Filling the tile would cut the heads off a portrait, and the ends off a panorama. */
const [TALLEST_CUT, WIDEST_CUT] = [0.9, 2];

/** @param {Item} item */
function facts({ media_type, metadata: { width, height, artist, triangles } }) {
  if (media_type === "audio" && artist) return String(artist);
  if (media_type === "model3d" && triangles) return counted(Number(triangles), "triangle");
  return width && media_type !== "model3d" ? `${width} × ${height}` : medium(media_type).one;
}

/** @param {Hit} hit */
function matchFacts(hit) {
  const [best] = hit.segments;
  const { length } = matchesOf(hit);
  const others = length > 1 && ` · ${length}${length === MOST_SEGMENTS ? "+" : ""} matches`;
  return [
    h("b", {}, percent(hit.score)),
    best.end > 0 && ` ${hit.metadata.pages ? "·" : "at"} ${moment(hit.metadata, best.at)}`,
    others,
  ];
}

/** @param {Item} item */
function kindBadge({ media_type, metadata: { duration, pages } }) {
  const length = pages ? counted(Number(pages), "page") : duration && clock(Number(duration));
  if (media_type === "image" && !length) return undefined;
  const { icon: picture, one } = medium(media_type);
  return h("span", { class: "badge kind", title: one }, icon(picture), length || "3D");
}

/**
 * Its buttons last as long as it does, so that they keep the focus while results stream in.
 * @param {Item} item
 * @param {() => Ratings | undefined} ratingsInUse
 * @returns {import("./grid.js").Tile}
 */
export function tile(item, ratingsInUse) {
  const picture = h("img", { alt: "", decoding: "async", draggable: "false" });
  picture.onload = () => {
    const ratio = picture.naturalWidth / picture.naturalHeight;
    picture.className = TALLEST_CUT < ratio && ratio < WIDEST_CUT ? "loaded" : "loaded whole";
  };
  const [badges, caption] = [h("span"), h("span", { class: "caption" })];
  const anchor = h("a", {}, h("span", { class: "picture" }, picture, badges), caption);

  /** @param {"more" | "less"} amount @param {string} words */
  const feedback = (amount, words) =>
    iconButton(
      amount,
      `${words} ${item.name}`,
      () => giveFeedback(item, partOf(item), amount === "more"),
      {
        title: `${words} this`,
        "data-key": amount[0],
      },
    );
  const [more, less] = [feedback("more", "More like"), feedback("less", "Less like")];

  const grades = grader(item, () => (isHit(item) ? ratingsInUse() : undefined));
  const actions = h("div", { class: "actions" }, more, less);
  const element = h(
    "li",
    { class: "tile", "data-medium": item.media_type },
    anchor,
    actions,
    grades.element,
  );
  element.onkeydown = (event) => pressShortcut(element, event);

  /** @param {Item} latest */
  function show(latest) {
    item = latest;
    const hit = isHit(item) ? item : undefined;
    anchor.href = link({ ...HOME, open: item.id, at: hit?.segments[0].at || null });
    if (picture.getAttribute("src") !== item.thumbnail) picture.src = item.thumbnail;
    const verified = { class: "badge verified", title: "The same picture, recording or shape" };
    fill(badges, kindBadge(item), hit?.verified && h("span", verified, icon("check"), "Verified"));
    fill(
      caption,
      h("span", { class: "name", title: item.name }, item.name),
      h("span", { class: "facts" }, ...(hit ? matchFacts(hit) : [facts(item)])),
    );
    less.hidden = !hit;
    grades.show();
  }

  return { element, show };
}
