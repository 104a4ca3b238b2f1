/** A file or a library object as a term: what it looks or sounds like. */

/** @import { Term } from "../query/terms.js" */
/** @import { Editing } from "./card.js" */
import { thumbnailAddress } from "../api/http.js";
import { button, pickFiles } from "../lib/controls.js";
import { addressOf, h } from "../lib/dom.js";
import { fileOf, keepFile } from "../query/files.js";
import { trimmer } from "./waveform.js";

/** It removes itself if the browser cannot show the file. @param {Term} term */
export function preview(term) {
  const isClip = !term.id && term.medium === "video";
  if (!term.id && !isClip && term.medium !== "image") return undefined;
  const view = isClip ? h("video", { muted: true, controls: true }) : h("img", { alt: "" });
  view.className = "preview";
  view.onerror = () => view.remove();
  if (term.id) view.src = thumbnailAddress(term.id);
  else fileOf(term).then((file) => (view.src = addressOf(file, view)), view.onerror);
  return view;
}

/** @param {Editing} editing */
export function fileEditor(editing) {
  const { term, replace } = editing;

  async function choose() {
    const [file] = await pickFiles();
    if (file)
      replace({ ...keepFile(file), span: undefined, exactness: undefined, categories: undefined });
  }

  const paintOver = () => replace({ type: "paint" });
  return [
    term.medium === "audio" ? trimmer(editing) : preview(term),
    h(
      "div",
      { class: "row" },
      button("file", term.file ? "Another file" : "Choose a file", choose),
      term.medium === "image" &&
        button("brush", "Draw over it", paintOver, { class: "button over" }),
    ),
  ];
}
