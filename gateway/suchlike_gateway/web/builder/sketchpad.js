/** The colour sketchpad, which can paint over a picture, and the line sketchpad. */

/** @import { Editing } from "./card.js" */
import { choice, iconButton, pickFiles } from "../lib/controls.js";
import { h, styled } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { groundOf, paint } from "../query/drawing.js";
import { keepFile } from "../query/files.js";
import { strokePad } from "./strokes.js";

const COLOURS = {
  "Sky blue": "#6db3ea",
  "Deep blue": "#1d3f8f",
  Green: "#4c9a3f",
  "Dark green": "#1c4630",
  Yellow: "#f7d94c",
  Orange: "#f08a35",
  Red: "#d3302f",
  Pink: "#f0a3b8",
  Purple: "#5b3080",
  Sand: "#e2c39b",
  Brown: "#6f4528",
  White: "#ffffff",
  Grey: "#8b8f96",
  Black: "#111111",
};
const BRUSHES = { "Fine brush": 25, "Medium brush": 90, "Broad brush": 220 };
const PENCIL = { ink: "#000000", width: 7 };
const ERASER = { ink: "eraser", width: 70 };
const RETUNED = { exactness: undefined, categories: undefined };

/** @param {Editing} editing */
export function colourPad(editing) {
  const { term, replace } = editing;
  const tool = { ink: COLOURS["Sky blue"], width: BRUSHES["Broad brush"] };
  /** @type {ImageBitmap | undefined} */
  let ground;
  const { element, redraw, buttons } = strokePad(
    editing,
    "Colour sketchpad",
    tool,
    (canvas, strokes) => paint(canvas, { ...term, strokes }, ground),
  );
  // The search reports a picture that cannot be read.
  groundOf(term).then(
    (picture) => {
      ground = picture;
      redraw();
    },
    () => {},
  );

  const swatches = Object.entries(COLOURS).map(([label, value]) => {
    return { value, label, face: styled(h("span", { class: "swatch" }), { ink: value }) };
  });
  const eraser = { value: ERASER.ink, label: "Eraser", face: icon("eraser") };
  const inks = choice(
    "Colour",
    [...swatches, eraser],
    tool.ink,
    (ink) => Object.assign(tool, { ink }),
    "inks",
  );
  const mixer = h("input", {
    type: "color",
    "aria-label": "Any colour",
    title: "Any colour",
    value: "#2a9d8f",
  });
  mixer.oninput = mixer.onclick = () => {
    tool.ink = mixer.value;
    for (const radio of inks.querySelectorAll("input")) radio.checked = false;
  };
  const brushes = Object.entries(BRUSHES).map(([label, value], step) => {
    return {
      value,
      label,
      face: styled(h("span", { class: "brush" }), { size: `${6 + 5 * step}px` }),
    };
  });

  async function chooseGround() {
    const [file] = await pickFiles("image/*");
    if (file) replace({ ...keepFile(file), ...RETUNED });
  }

  const bare = { file: undefined, id: undefined, name: undefined, ...RETUNED };
  return [
    element,
    h("div", { class: "palette" }, inks, mixer),
    h(
      "div",
      { class: "row" },
      choice("Brush", brushes, tool.width, (width) => Object.assign(tool, { width })),
      term.name
        ? iconButton("image", "Remove the picture", () => replace(bare), { "aria-pressed": "true" })
        : iconButton("image", "Paint over a picture", chooseGround),
      buttons,
    ),
  ];
}

/** @param {Editing} editing */
export function linePad(editing) {
  const tool = { ...PENCIL };
  const { element, buttons } = strokePad(editing, "Line sketchpad", tool, (canvas, strokes) =>
    paint(canvas, { ...editing.term, strokes }),
  );
  const tools = [
    { value: PENCIL, label: "Pencil", face: icon("pencil") },
    { value: ERASER, label: "Eraser", face: icon("eraser") },
  ];
  const chooser = choice("Tool", tools, PENCIL, (chosen) => Object.assign(tool, chosen));
  return [element, h("div", { class: "row" }, chooser, buttons)];
}
