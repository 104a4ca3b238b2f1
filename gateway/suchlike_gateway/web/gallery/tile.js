/** One object in the gallery. */

import { GRADES } from "../judging/ratings.js";
/** @import { Hit, Item } from "../api/types.js" */
/** @import { Ratings } from "../judging/ratings.js" */
import { iconButton } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { clock, counted, medium, moment, percent } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { giveFeedback } from "../query/actions.js";
import { link } from "../router.js";

/** @param {Item} item @returns {item is Hit} */
export function isHit(item) {
  return "score" in item;
}

/** The part of a result that matched: a shot or a page, or else all of it. @param {Item} item */
export function partOf(item) {
  return isHit(item) && item.segments[0].end && item.media_type !== "audio"
    ? item.segments[0].id
    : item.id;
}

/** @param {Item} item */
export function facts({ media_type, metadata: { width, height, artist, triangles } }) {
  if (media_type === "audio" && artist) return String(artist);
  if (media_type === "model3d" && triangles) return counted(Number(triangles), "triangle");
  return width && media_type !== "model3d" ? `${width} × ${height}` : medium(media_type).one;
}

/** @param {Hit} hit */
function matchFacts(hit) {
  const [best] = hit.segments;
  const others =
    hit.segments.length > 1 && ` · ${counted(hit.segments.length, "match", "matches")}`;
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

/** @param {Item} item @param {Ratings} ratings */
function grader(item, ratings) {
  const buttons = GRADES.map((meaning, grade) => {
    const onclick = () => {
      ratings.toggle(item, grade);
      mark();
    };
    const named = { "aria-label": `${grade}: ${meaning}`, title: meaning, "data-key": grade };
    return h("button", { type: "button", ...named, onclick }, String(grade));
  });

  function mark() {
    for (const [grade, button] of buttons.entries()) {
      button.ariaPressed = String(ratings.gradeOf(item) === grade);
    }
  }

  mark();
  return h(
    "div",
    { class: "grades", role: "group", "aria-label": `Rate ${item.name}` },
    ...buttons,
  );
}

/** @param {() => Ratings | undefined} ratingsInUse @returns {import("./grid.js").Tile} */
export function tile(ratingsInUse) {
  const picture = h("img", { alt: "", decoding: "async", draggable: "false" });
  picture.onload = () => picture.classList.add("loaded");
  const [badges, caption, actions, grades] = [
    h("span"),
    h("span", { class: "caption" }),
    h("div", { class: "actions" }),
    h("div"),
  ];
  const anchor = h("a", {}, h("span", { class: "picture" }, picture, badges), caption);
  const element = h("li", { class: "tile" }, anchor, actions, grades);
  element.onkeydown = ({ key, ctrlKey, metaKey, altKey }) => {
    if (ctrlKey || metaKey || altKey) return;
    for (const button of element.querySelectorAll("button")) {
      if (button.dataset.key === key) button.click();
    }
  };

  /** @param {Item} item */
  function show(item) {
    const [hit, ratings] = [isHit(item) ? item : undefined, ratingsInUse()];
    element.dataset.medium = item.media_type;
    anchor.href = link({ open: item.id, at: null });
    if (picture.getAttribute("src") !== item.thumbnail) picture.src = item.thumbnail;
    const verified = {
      class: "badge verified",
      title: "Verified: the same picture, recording or shape",
    };
    fill(badges, kindBadge(item), hit?.verified && h("span", verified, icon("check"), "Verified"));
    fill(
      caption,
      h("span", { class: "name", title: item.name }, item.name),
      h("span", { class: "facts" }, ...(hit ? matchFacts(hit) : [facts(item)])),
    );
    /** @param {"more" | "less"} amount @param {string} title @param {string} key */
    const feedback = (amount, title, key) =>
      iconButton(
        amount,
        `${title} ${item.name}`,
        () => giveFeedback(item, partOf(item), amount === "more"),
        {
          title: `${title} this`,
          "data-key": key,
        },
      );
    fill(actions, feedback("more", "More like", "m"), hit && feedback("less", "Less like", "l"));
    fill(grades, hit && ratings && grader(item, ratings));
  }

  return { element, show };
}
