/** What the library holds, what is still being indexed, and what went wrong. */

/** @import { Child } from "../lib/dom.js" */
import { status } from "../api/status.js";
import { pathList } from "../details/facts.js";
import { inParts, spinner, warning } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { bytes, counted, medium, place } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { HOME, link } from "../router.js";

const FAILURES_AT_ONCE = 100;

/** @param {string} title @param {Child[]} children */
const panel = (title, ...children) =>
  h("section", { class: "panel" }, h("h2", {}, title), ...children);

function indexing() {
  const { pending, progress, postponed, stalled } = status;
  const {
    files_to_read: unread,
    bytes_to_read: size,
    objects_to_recognise: unrecognised,
  } = progress;
  const stages = [
    unread > 0 && `Reading ${counted(unread, "file")} (${bytes(size)})`,
    unrecognised > 0 && `Recognising what ${counted(unrecognised, "file shows", "files show")}`,
    pending > unread + unrecognised && "Looking for new files",
  ];
  return panel(
    "Indexing",
    !pending && h("p", { class: "proof" }, icon("check"), "Up to date"),
    ...stages.map((stage) => stage && h("p", { class: "row" }, spinner("Under way"), stage)),
    stalled && warning(stalled),
    ...postponed.map(({ reason, objects }) =>
      warning(`Postponed for ${counted(objects, "file")}: ${reason}`),
    ),
  );
}

/** @type {import("./pages.js").Page} */
export async function statusPage() {
  const { objects, services, offline, failed } = status;
  const totals = Object.entries(objects).map(([type, count]) =>
    h(
      "a",
      { class: "panel total", href: link({ ...HOME, type }) },
      icon(medium(type).icon),
      h("b", {}, count.toLocaleString("en")),
      medium(type).many,
      services[type] === "down" && warning("Its service is down"),
    ),
  );
  const failures = inParts(
    h("ul", { class: "failures" }),
    failed,
    FAILURES_AT_ONCE,
    ({ path, reason }) => h("li", {}, place(path), h("span", { class: "hint" }, reason)),
  );
  const stillFound = "Their files can still be found, but not opened until the drive is back.";
  return {
    content: [
      h("div", { class: "totals" }, ...totals),
      indexing(),
      offline.length > 0 &&
        panel("Offline folders", h("p", { class: "hint" }, stillFound), pathList(offline)),
      failed.length > 0 &&
        panel(`${counted(failed.length, "file")} could not be indexed`, failures),
    ],
  };
}
