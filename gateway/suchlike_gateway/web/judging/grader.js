/** The buttons that grade one result. */

/** @import { Item } from "../api/types.js" */
/** @import { Ratings } from "./ratings.js" */
import { h } from "../lib/dom.js";

const GRADES = ["Not relevant", "Slightly relevant", "Relevant", "Just what was wanted"];

/** It is hidden while nothing is being rated.
 * @param {Item} item @param {() => Ratings | undefined} ratingsInUse */
export function grader(item, ratingsInUse) {
  const buttons = GRADES.map((meaning, grade) => {
    const named = { "aria-label": `${grade}: ${meaning}`, title: meaning, "data-key": grade };
    const button = h("button", { type: "button", ...named }, String(grade));
    button.onclick = () => {
      ratingsInUse()?.toggle(item, grade);
      show();
    };
    return button;
  });
  const group = { class: "grades", role: "group", "aria-label": `Rate ${item.name}` };
  const element = h("div", group, ...buttons);

  function show() {
    const ratings = ratingsInUse();
    element.hidden = !ratings;
    for (const [grade, button] of buttons.entries()) {
      button.ariaPressed = String(ratings?.gradeOf(item) === grade);
    }
  }

  show();
  return { element, show };
}
