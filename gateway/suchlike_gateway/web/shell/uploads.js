/** Sends files to the library one at a time, and shows how far that has come. */

import { upload } from "../api/http.js";
import { refreshStatus } from "../api/status.js";
import { iconButton, pickFiles } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { counted, reason } from "../lib/format.js";

const title = h("h2", { role: "status" });
const progress = h("progress", { "aria-label": "Upload" });
const failures = h("ul", {
  class: "failures",
  tabindex: 0,
  "aria-label": "Files that were not added",
});
const close = iconButton("close", "Stop and close", () => {
  waiting = [];
  stopping.abort();
  tray.remove();
});
const tray = h(
  "section",
  { class: "tray", "aria-label": "Uploads" },
  h("header", {}, title, close),
  progress,
  failures,
);

/** @type {File[]} */
let waiting = [];
let isBusy = false;
let stopping = new AbortController();

/** @param {BeforeUnloadEvent} event */
const askFirst = (event) => event.preventDefault();

async function sendAll() {
  let [added, tried, sent] = [0, 0, 0];
  isBusy = true;
  addEventListener("beforeunload", askFirst);
  stopping = new AbortController();
  fill(failures);
  for (let file = waiting.shift(); file; file = waiting.shift()) {
    const { name, size } = file;
    title.textContent = `Adding ${++tried} of ${counted(tried + waiting.length, "file")}`;
    progress.max = waiting.reduce((sum, one) => sum + one.size, sent + size) || 1;
    try {
      await upload(file, (bytes) => (progress.value = sent + bytes), stopping.signal);
      added++;
    } catch (error) {
      failures.append(h("li", {}, name, h("span", { class: "hint" }, reason(error))));
    }
    sent += size;
    progress.value = sent;
    if (tried === 1 || !waiting.length) refreshStatus();
  }
  title.textContent = `Added ${added < tried ? `${added} of ` : ""}${counted(tried, "file")}`;
  removeEventListener("beforeunload", askFirst);
  isBusy = false;
}

/** @param {File[]} files */
export function addUploads(files) {
  if (!files.length) return;
  waiting = [...waiting, ...files];
  document.body.append(tray);
  if (!isBusy) sendAll();
}

export async function chooseUploads() {
  addUploads(await pickFiles("", true));
}
