/** The one box: words, a file, and the ways into the builder. */

/** @import { IconName } from "../lib/icons.js" */
import { iconButton, pickFiles } from "../lib/controls.js";
import { h, isTyping } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { removeTerm, searchWith, searchWithFiles, searchWithWords } from "../query/actions.js";
import { go, onRoute, route } from "../router.js";

export function searchBox() {
  const field = h("input", {
    type: "search",
    "aria-label": "Search",
    placeholder: matchMedia("(hover: none)").matches
      ? "Search"
      : "Describe it, or drop or paste a file",
    enterkeyhint: "search",
    maxlength: 1000,
  });
  /** @param {IconName} picture @param {string} label @param {string} type */
  const opener = (picture, label, type) =>
    iconButton(picture, label, () => searchWith([{ type }], true), { class: "round wide-only" });
  const builder = iconButton("sliders", "Query builder", () =>
    go({ view: "", builder: !route.builder }),
  );

  const clear = iconButton("close", "Clear the words", () => {
    field.value = "";
    field.focus();
    if (words) removeTerm(route.terms.findIndex(({ type }) => type === "text"));
  });

  field.onkeydown = (event) => {
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    document.querySelector(".grid")?.querySelector("a")?.focus();
  };

  let words = "";
  onRoute(() => {
    const now = route.terms.find(({ type }) => type === "text")?.text ?? "";
    if (now !== words || document.activeElement !== field) field.value = now;
    words = now;
    builder.ariaExpanded = String(route.builder);
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || isTyping(event)) return;
    event.preventDefault();
    field.select();
  });

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    searchWithWords(field.value.trim());
    // A phone's keyboard would cover the results.
    if (matchMedia("(hover: none)").matches) field.blur();
  }

  return h(
    "form",
    { class: "searchbox", role: "search", onsubmit },
    icon("search"),
    field,
    clear,
    iconButton("image", "Search with a file", async () => searchWithFiles(await pickFiles())),
    opener("brush", "Draw it", "paint"),
    opener("tune", "Hum it", "hum"),
    opener("microphone", "Record it", "audio"),
    builder,
  );
}
