/** Groups of copies, side by side. */

/** @import { Duplicates, Item } from "../api/types.js" */
import { json } from "../api/http.js";
import { metadataList, pathList } from "../details/facts.js";
import { blank, inParts, warning } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { counted, medium } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { link } from "../router.js";

const GROUPS_AT_ONCE = 25;
const COMPARED = ["duration", "sample_rate", "triangles", "format", "size"];

/** @param {Item} item @param {boolean} isBest */
function copy({ id, name, paths, thumbnail, media_type, metadata }, isBest) {
  const picture = h(
    "span",
    { class: "picture" },
    h("img", { src: thumbnail, alt: "", loading: "lazy" }),
    isBest && h("span", { class: "badge verified" }, icon("star"), "Best quality"),
    paths.length > 1 &&
      h("span", { class: "badge kind" }, icon("copies"), `${paths.length} identical files`),
  );
  const pixels = metadata.width &&
    media_type !== "model3d" && { pixels: `${metadata.width} × ${metadata.height}` };
  const compared = COMPARED.filter((key) => key in metadata).map((key) => [key, metadata[key]]);
  return h(
    "li",
    { class: "copy", "data-medium": media_type },
    h("a", { href: link({ open: id }) }, picture, h("span", { class: "name" }, name)),
    metadataList({ ...pixels, ...Object.fromEntries(compared) }),
    pathList(paths),
  );
}

/** @param {Duplicates["groups"][number]} group */
function group({ media_type, objects }) {
  const files = objects.flatMap(({ paths }) => paths).length;
  const copies = objects.map((item, position) => copy(item, !position && objects.length > 1));
  const title = h(
    "h2",
    {},
    icon(medium(media_type).icon),
    `${counted(files, "copy", "copies")} of ${objects[0].name}`,
  );
  return h("section", { class: "panel" }, title, h("ul", { class: "copies" }, ...copies));
}

/** @type {import("./pages.js").Page} */
export async function duplicatesPage() {
  /** @type {Duplicates} */
  const { groups, missing } = await json("/v1/duplicates");
  const lead = "Identical files and altered copies, best quality first. Suchlike deletes nothing.";
  return {
    items: groups.flatMap(({ objects }) => objects),
    content: [
      ...missing.map((type) =>
        warning(`${medium(type).many} could not be compared: that service did not answer.`),
      ),
      groups.length > 0 && h("p", { class: "lead" }, `${counted(groups.length, "group")}. ${lead}`),
      groups.length
        ? inParts(h("div", { class: "groups" }), groups, GROUPS_AT_ONCE, group)
        : blank(
            "copies",
            "No duplicates",
            h("p", {}, "No file in the library is a copy of another."),
          ),
    ],
  };
}
