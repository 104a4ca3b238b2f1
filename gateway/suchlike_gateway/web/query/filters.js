/** Filters, which an address holds as the command line takes them: `duration>60`. */

/** @import { Condition } from "../api/types.js" */

/** @type {Record<string, string>} */
export const OPERATORS = {
  "=": "is",
  "!=": "is not",
  contains: "contains",
  ">": "over",
  ">=": "at least",
  "<": "under",
  "<=": "at most",
};

/** @param {string} text @returns {Condition} */
export function readFilter(text) {
  const parts = text.match(/^\s*(.*?)\s*([!<>]=|==?|[<>]|\scontains\s)\s*(.*)$/s);
  const [, field = text, op = "=", value = ""] = parts ?? [];
  return { field, op: op.trim().replace("==", "="), value };
}

/** @param {Condition} condition */
export function writeFilter({ field, op, value }) {
  return op === "contains" ? `${field} contains ${value}` : field + op + value;
}

/** @param {string} text */
export function describeFilter(text) {
  const { field, op, value } = readFilter(text);
  return `${field} ${OPERATORS[op]} ${value}`;
}
