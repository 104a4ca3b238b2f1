/** Files that are dropped or pasted anywhere on the page. */

/** @import { IconName } from "../lib/icons.js" */
import { objectCount } from "../api/status.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { searchWithFiles } from "../query/actions.js";
import { addUploads } from "./uploads.js";

const MOST_TERMS = 16;

/** A folder's files at any depth, without the hidden ones.
 * @param {FileSystemEntry} entry @returns {Promise<File[]>} */
async function filesIn(entry) {
  if (entry.isFile) {
    return [
      await new Promise((resolve, reject) =>
        /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject),
      ),
    ];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {File[][]} */
  const found = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return found.flat();
    for (const child of batch) if (!child.name.startsWith(".")) found.push(await filesIn(child));
  }
}

/** @param {DataTransfer} transfer */
async function droppedFiles({ items }) {
  const found = [...items].map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesIn(entry) : (item.getAsFile() ?? []);
  });
  return (await Promise.all(found)).flat();
}

/** @param {File[]} files */
function search(files) {
  if (files.length > MOST_TERMS) throw new Error(`A search takes at most ${MOST_TERMS} files.`);
  searchWithFiles(files);
}

/** @param {IconName} picture @param {string} title @param {string} text */
function zone(picture, title, text) {
  return h("div", { class: "zone" }, icon(picture), h("b", {}, title), text);
}

export function dropZones() {
  const finding = zone("search", "Search with it", "A picture, a sound, a clip or a 3D model");
  const adding = zone("upload", "Add to the library", "Files or whole folders");
  const element = h("div", { class: "drop", popover: "manual" }, finding, adding);
  const zoneAt = (/** @type {DragEvent} */ event) =>
    finding.hidden || adding.contains(/** @type {Node} */ (event.target)) ? adding : finding;

  for (const type of /** @type {const} */ (["dragenter", "dragover"])) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      finding.hidden = !objectCount();
      // Everything outside an open dialog is inert.
      const host = document.querySelector("dialog[open]") ?? document.body;
      if (element.parentNode !== host) host.append(element);
      element.togglePopover(true);
      for (const one of [finding, adding]) one.classList.toggle("over", one === zoneAt(event));
    });
  }
  addEventListener("dragleave", (event) => event.relatedTarget || element.remove());
  addEventListener("drop", async (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    element.remove();
    (zoneAt(event) === adding ? addUploads : search)(await droppedFiles(event.dataTransfer));
  });
  addEventListener("paste", (event) => {
    if (!event.clipboardData?.files.length) return;
    event.preventDefault();
    search([...event.clipboardData.files]);
  });
}
