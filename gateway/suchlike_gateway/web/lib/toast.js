/** Short messages at the foot of the window. */

import { iconButton } from "./controls.js";
import { h } from "./dom.js";

const SHOWN_MILLISECONDS = 8000;

/** @param {string} message */
export function toast(message) {
  document.querySelector(".toast")?.remove();
  const close = iconButton("close", "Dismiss", () => note.remove());
  const note = h("div", { class: "toast", role: "alert" }, h("span", {}, message), close);
  (document.querySelector("dialog[open]") ?? document.body).append(note);
  setTimeout(() => note.remove(), SHOWN_MILLISECONDS);
}
