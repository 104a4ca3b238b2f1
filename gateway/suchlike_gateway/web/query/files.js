/** The files that were searched with. They stay in this browser, so that Back and reload work. */

/** @import { Term } from "./terms.js" */
import { bytes } from "../lib/format.js";
import { stored } from "../lib/storage.js";

const LARGEST_FILE = 1 << 30;
const LARGEST_KEPT = 64 << 20;
const FILES_KEPT = 24;

/** @type {Map<string, File>} */
const atHand = new Map();

/** @param {File} file @returns {Pick<Term, "file" | "name" | "medium">} */
export function keepFile(file) {
  if (file.size > LARGEST_FILE) {
    throw new Error(`${file.name} has ${bytes(file.size)}. A file to search with may have 1 GB.`);
  }
  // In order of time.
  const key = `${Date.now().toString(36)}-${Math.random().toString(36).slice(2, 8)}`;
  atHand.set(key, file);
  // Without room for it, the file still serves until the page is reloaded.
  if (file.size <= LARGEST_KEPT) store(key, file).catch(() => {});
  return { file: key, name: file.name, medium: file.type.match(/^(image|audio|video)\//)?.[1] };
}

/** @param {string} key @param {File} file */
async function store(key, file) {
  await stored("files", (shelf) => shelf.put(file, key));
  const stale = (await stored("files", (shelf) => shelf.getAllKeys())).at(-FILES_KEPT - 1);
  if (stale) await stored("files", (shelf) => shelf.delete(IDBKeyRange.upperBound(stale)));
}

/** @param {Term} term @returns {Promise<File>} */
export async function fileOf({ file: key = "", name = "The file" }) {
  const file = atHand.get(key) ?? (await stored("files", (shelf) => shelf.get(key)));
  if (!file) throw new Error(`${name} is not kept in this browser. Add it to the search again.`);
  return file;
}

export function forgetFiles() {
  return stored("files", (shelf) => shelf.clear());
}
