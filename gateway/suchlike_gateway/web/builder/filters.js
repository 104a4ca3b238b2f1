/** The builder's filters, each a field, a comparison and a value. */

import { json } from "../api/http.js";
import { button, iconButton, menu } from "../lib/controls.js";
import { fill, h, same } from "../lib/dom.js";
import { OPERATORS, readFilter, writeFilter } from "../query/filters.js";
import { go, route } from "../router.js";

/** Suggested fields, each with an example of a value. @type {Record<string, string>} */
const FIELDS = {
  tag: "holiday",
  name: "IMG_",
  folder: "/photos/2024",
  date: "2024-06",
  modified: "2026-01",
  duration: "seconds",
  width: "pixels",
  height: "pixels",
  size: "bytes",
  class: "chair",
  artist: "",
  camera: "",
  format: "",
  triangles: "",
};

/** @param {string[]} values */
const options = (values) => values.map((value) => h("option", { value }));

export function filters() {
  const rows = h("div", { class: "conditions" });
  const tags = h("datalist", { id: "known-tags" });
  let conditions = route.where.map(readFilter);
  const complete = () => conditions.filter(({ field, value }) => field && value).map(writeFilter);
  const commit = () => go({ where: complete() });

  /** @param {import("../api/types.js").Condition} condition */
  function row(condition) {
    const field = h("input", {
      type: "text",
      list: "known-fields",
      "aria-label": "Field",
      placeholder: "Field",
      value: condition.field,
    });
    const value = h("input", { type: "text", "aria-label": "Value", value: condition.value });
    const op = menu("Comparison", OPERATORS, condition.op, read);

    function suggest() {
      value.placeholder = FIELDS[condition.field] || "Value";
      value.setAttribute("list", condition.field === "tag" ? tags.id : "");
    }

    function read() {
      Object.assign(condition, {
        field: field.value.trim(),
        op: op.value,
        value: value.value.trim(),
      });
      suggest();
      commit();
    }

    field.onchange = value.onchange = read;
    suggest();
    const remove = iconButton("close", "Remove the filter", () => {
      conditions = conditions.filter((other) => other !== condition);
      element.remove();
      add.focus();
      commit();
    });
    const element = h("div", { class: "condition" }, field, op, value, remove);
    return element;
  }

  const add = button("filter", "Add a filter", async () => {
    conditions.push({ field: "", op: "=", value: "" });
    rows
      .appendChild(row(conditions[conditions.length - 1]))
      .querySelector("input")
      ?.focus();
    /** @type {{name: string}[]} */
    const known = await json("/v1/tags");
    fill(tags, ...options(known.map(({ name }) => name)));
  });

  function show() {
    if (same(route.where, complete()) && rows.childElementCount === conditions.length) return;
    conditions = route.where.map(readFilter);
    fill(rows, ...conditions.map(row));
  }

  const fields = h("datalist", { id: "known-fields" }, ...options(Object.keys(FIELDS)));
  return { element: h("div", { class: "filters" }, rows, add, fields, tags), show };
}
