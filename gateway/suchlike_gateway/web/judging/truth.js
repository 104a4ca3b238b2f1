/** Ratings as the truth file that `suchlike eval` reads, with the files of their queries. */

/** @import { ApiQuery } from "../api/types.js" */
/** @import { Rated } from "./ratings.js" */
import { encode } from "../api/encode.js";
import { zip } from "../lib/zip.js";

/** A spreadsheet could take these for the start of a formula, or for the end of a cell before one. */
const FORMULA = /(^|[,;\t\r\n])[\s"]*[=+\-@＝＋－＠]/;

/** @param {string} text */
const quoted = (text) => `"${text.replaceAll('"', '""')}"`;

/** An id stands in for an upload, and for a path that would not come back from a CSV unchanged.
 * @param {string} id @param {string} path */
function nameOf(id, path) {
  return !path.startsWith("/") || /[\\\r\n]|\s$/.test(path) || FORMULA.test(path) ? id : path;
}

/**
 * The `query` and `type` cells. Whatever one plain term cannot say goes into a JSON file.
 * @param {ApiQuery} query
 * @param {string} stem Of the file, if it needs one.
 * @param {Map<string, Blob>} files Gains that file.
 */
async function cellsOf(query, stem, files) {
  const [{ terms, then }, ...others] = query.components;
  const limits = query.media_types.length + query.where.length;
  const [{ type, text, id, data, name = "" }] = terms;
  if (terms.length === 1 && !then && !others.length && !limits) {
    if (text && !FORMULA.test(text)) return [text, type];
    if (id) return [id, type];
    if (data) {
      const path = stem + (name.match(/\.\w+$/)?.[0] ?? "");
      files.set(path, data);
      return [path, type];
    }
  }
  files.set(`${stem}.json`, await encode(query));
  return [`${stem}.json`, "query"];
}

/** A CSV file, or an archive of one if any query is a file. @param {Rated[]} ratings */
export async function truthFile(ratings) {
  /** @type {Map<string, Blob>} */
  const files = new Map();
  const rows = [["query", "type", "relevant", "grade"]];
  for (const [position, { compiled, grades }] of ratings.entries()) {
    const cells = await cellsOf(compiled, `queries/${position + 1}`, files);
    for (const [id, { path, grade }] of Object.entries(grades)) {
      rows.push([...cells, nameOf(id, path), String(grade)]);
    }
  }
  // Without the byte order mark, Excel would not read it as UTF-8.
  const lines = ["\ufeff", ...rows.map((row) => `${row.map(quoted).join(",")}\r\n`)];
  const table = new File(lines, "truth.csv", { type: "text/csv" });
  if (!files.size) return table;
  return new File([await zip(files.set(table.name, table))], "truth.zip");
}
