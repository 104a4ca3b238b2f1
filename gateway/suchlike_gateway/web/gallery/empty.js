/** What the gallery says when it has no tiles. */

import { objectCount, status } from "../api/status.js";
import { blank, button } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { go, route } from "../router.js";
import { chooseUploads } from "../shell/uploads.js";

function emptyLibrary() {
  if (status.pending) {
    return blank(
      "pulse",
      "Reading your files",
      h("p", {}, "They appear here as they become searchable."),
    );
  }
  return blank(
    "library",
    "Your library is empty",
    h(
      "p",
      {},
      "Point Suchlike at a folder of pictures, sound, video or 3D models. Your files stay where they are.",
    ),
    h("code", { class: "command" }, "suchlike index ~/Pictures"),
    h("p", {}, "Or drop files anywhere on this page."),
    button("upload", "Add files", chooseUploads, { class: "button primary" }),
  );
}

/** @param {string} error @param {() => void} retry */
export function nothingToShow(error, retry) {
  if (!objectCount()) return emptyLibrary();
  if (error)
    return blank(
      "warning",
      "That did not work",
      h("p", { role: "alert" }, error),
      button(null, "Try again", retry),
    );
  const isFiltered = !!(route.type || route.where.length);
  const isExact = route.terms.some(({ exactness = 0 }) => exactness > 0);
  return blank(
    "search",
    "Nothing matches",
    status.pending > 0 && h("p", {}, "Some files are still being indexed. Try again later."),
    isExact && h("p", {}, "Move the slider towards “roughly like” to see what comes near."),
    isFiltered && button("filter", "Clear the filters", () => go({ type: "", where: [] })),
  );
}
