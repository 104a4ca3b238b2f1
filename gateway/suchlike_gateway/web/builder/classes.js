/** Picks one of the library's 3D classes. */

/** @import { ClassInfo } from "../api/types.js" */
/** @import { Editing } from "./card.js" */
import { json } from "../api/http.js";
import { choice, spinner, warning } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { reason } from "../lib/format.js";

/** @param {Editing} editing */
export function classPicker({ term, change }) {
  const element = h("div", {}, spinner("Loading the classes"));
  json("/v1/classes").then(
    (/** @type {ClassInfo[]} */ classes) => {
      const options = classes.map(({ name, description }) => {
        const src = `/v1/classes/${encodeURIComponent(name)}/thumbnail`;
        const picture = h("img", { src, alt: "", loading: "lazy" });
        return { value: name, label: name, face: h("span", { title: description }, picture, name) };
      });
      fill(
        element,
        options.length
          ? choice("3D class", options, term.name, (name) => change({ name }), "classes")
          : h(
              "p",
              { class: "hint" },
              "There are none yet. Add one with ",
              h("code", {}, "suchlike classes add"),
              ".",
            ),
      );
    },
    (error) => fill(element, warning(reason(error))),
  );
  return [element];
}
