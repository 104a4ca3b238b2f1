/** Groups of copies, side by side. */

/** @import { Duplicates, Group, Item } from "../api/types.js" */
/** @import { Child } from "../lib/dom.js" */
import { json } from "../api/http.js";
import { metadataList, pathList } from "../details/facts.js";
import { blank, inParts, spinner, warning } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { counted, medium } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { HOME, link } from "../router.js";

const GROUPS_AT_ONCE = 25;
const COPIES_AT_ONCE = 8;
const WAIT_SECONDS = 2;
const COMPARED = ["duration", "sample_rate", "triangles", "format", "size"];

/** One file. @param {Item} item @param {string} path @param {Child} badge @param {string[]} changes */
function copy({ id, thumbnail, media_type, metadata }, path, badge, changes = []) {
  const picture = h(
    "span",
    { class: "picture" },
    h("img", { src: thumbnail, alt: "", loading: "lazy" }),
    badge,
  );
  const pixels = metadata.width &&
    media_type !== "model3d" && { pixels: `${metadata.width} × ${metadata.height}` };
  const compared = COMPARED.filter((key) => key in metadata).map((key) => [key, metadata[key]]);
  const name = h("span", { class: "name" }, path.split("/").at(-1));
  return h(
    "li",
    { class: "copy", "data-medium": media_type },
    h("a", { href: link({ ...HOME, open: id }) }, picture, name),
    metadataList({ ...pixels, ...Object.fromEntries(compared) }),
    changes.length > 0 && h("p", { class: "changes" }, changes.join(", ")),
    pathList([path]),
  );
}

/** @param {Group} group */
function group({ media_type, objects, changes }) {
  const files = objects.flatMap((item) => item.paths.map((path) => ({ item, path })));
  const copies = inParts(h("ul", { class: "copies" }), files, COPIES_AT_ONCE, ({ item, path }) => {
    const isBest = objects.length > 1 && item === objects[0];
    const badges = h(
      "span",
      {},
      isBest && h("span", { class: "badge verified" }, icon("star"), "Best quality"),
      item.paths.length > 1 && h("span", { class: "badge kind" }, icon("copies"), "Identical"),
    );
    return copy(item, path, badges, changes[item.id]);
  });
  const title = h(
    "h2",
    {},
    icon(medium(media_type).icon),
    `${files.length} copies of ${objects[0].name}`,
  );
  return h("section", { class: files.length > 2 ? "panel wide" : "panel" }, title, copies);
}

/** @type {import("./pages.js").Page} */
export async function duplicatesPage(reload) {
  /** @type {Duplicates} */
  const { groups, missing, pending, unchecked } = await json(`/v1/duplicates?wait=${WAIT_SECONDS}`);
  // The server goes on comparing when it is asked again.
  if (pending && !missing.length) setTimeout(reload, 500);
  const lead = "Identical files and altered copies, best quality first. Suchlike deletes nothing.";
  const none = h("p", {}, "No file was found to be a copy of another.");
  return {
    items: groups.flatMap(({ objects }) => objects),
    content: [
      pending > 0 &&
        h(
          "p",
          { class: "row" },
          spinner("Comparing"),
          `${counted(pending, "file")} left to compare`,
        ),
      ...missing.map((type) =>
        warning(`${medium(type).many} could not be compared: that service did not answer.`),
      ),
      unchecked > 0 &&
        warning(
          `${counted(unchecked, "file")} could not be compared: offline, or indexed without the search for copies.`,
        ),
      groups.length > 0 && h("p", { class: "lead" }, `${counted(groups.length, "group")}. ${lead}`),
      inParts(h("div", { class: "groups" }), groups, GROUPS_AT_ONCE, group),
      !groups.length && !pending && blank("copies", "No duplicates", none),
    ],
  };
}
