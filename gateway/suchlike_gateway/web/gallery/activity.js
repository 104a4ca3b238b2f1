/** Beside the gallery's heading, while indexing runs, or while something needs attention. */

import { UNREACHABLE } from "../api/http.js";
import { onStatus, reachable, status } from "../api/status.js";
import { fill, h, styled } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { icon } from "../lib/icons.js";

export function activity() {
  const element = h("div", { class: "activity", role: "status" });
  /** The most work that was pending since the library was last at rest. */
  let peak = 0;

  /** @param {string} text */
  const trouble = (text) =>
    h("a", { href: "#/status", class: "pill trouble" }, icon("warning"), text);

  function show() {
    if (!reachable) return fill(element, trouble(UNREACHABLE));
    const { pending, progress, failed, offline, postponed, stalled, services } = status;
    // A file that is not yet read has both stages before it.
    const work = pending + progress.files_to_read;
    peak = pending ? Math.max(peak, work) : 0;
    const meter = styled(h("span", { class: "meter" }), { level: Math.max(1 - work / peak, 0.04) });
    const down = Object.values(services).filter((state) => state === "down").length;
    return fill(
      element,
      pending > 0 &&
        h(
          "a",
          { href: "#/status", class: "pill" },
          meter,
          `Indexing, ${pending.toLocaleString("en")} to go`,
        ),
      (stalled || postponed.length > 0) && trouble("Some indexing is held up"),
      down > 0 && trouble(`${counted(down, "service")} down`),
      offline.length > 0 && trouble(`${counted(offline.length, "folder")} offline`),
      failed.length > 0 && trouble(`${counted(failed.length, "file")} failed`),
    );
  }

  onStatus(show);
  show();
  return element;
}
