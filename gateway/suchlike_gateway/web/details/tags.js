/** An object's tags, which can be added and removed. */

/** @import { Details } from "../api/types.js" */
import { json, objectAddress } from "../api/http.js";
import { iconButton } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { HOME, link } from "../router.js";

/** @param {Details} object */
export function tagEditor(object) {
  const list = h("div", { class: "chips" });
  const field = h("input", {
    type: "text",
    "aria-label": "Add a tag",
    placeholder: "Add a tag",
    enterkeyhint: "done",
  });

  /** @param {{add_tags?: string[], remove_tags?: string[]}} changes */
  async function patch(changes) {
    const headers = { "content-type": "application/json" };
    show(
      await json(objectAddress(object.id), {
        method: "PATCH",
        headers,
        body: JSON.stringify(changes),
      }),
    );
  }

  /** @param {Details} object */
  function show({ tags, classes }) {
    const chips = tags.map((tag) => {
      const href = link({ ...HOME, where: [`tag=${tag}`] });
      const remove = () => patch({ remove_tags: [tag] }).then(() => field.focus());
      const isOwn = !classes.some(({ name }) => name === tag);
      const face = h("a", { href }, h("span", {}, tag));
      return h(
        "span",
        { class: "chip" },
        face,
        isOwn && iconButton("close", `Remove the tag ${tag}`, remove),
      );
    });
    fill(list, ...chips);
  }

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (field.value.trim()) await patch({ add_tags: [field.value.trim()] });
    field.value = "";
  }

  show(object);
  return h("form", { class: "tags", onsubmit }, list, field);
}
