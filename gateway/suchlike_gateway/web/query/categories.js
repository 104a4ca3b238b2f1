/** Plain names for the categories, and which of them each stop of the exactness slider picks. */

/** @import { Weights } from "../api/types.js" */

/** @type {Record<string, string>} */
const NAMES = {
  semantic: "Subject",
  copy: "Copy",
  colorsketch: "Painted colours",
  globalcolor: "Overall colour",
  localcolor: "Colour layout",
  edge: "Outlines",
  audiofingerprint: "Same recording",
  audiomatching: "Harmony",
  version: "Same piece",
  metadata: "Words",
  lightfield: "Silhouette",
  hid: "Surface layout",
};

/** @param {string} category */
export function nameOf(category) {
  return NAMES[category] ?? category[0].toUpperCase() + category.slice(1);
}

/**
 * By type of term, from rough to exact. The stop without categories is the library's default mix.
 * @type {Record<string, {says: string, categories?: Weights}[] | undefined>}
 */
export const STOPS = {
  text: [
    { says: "Whatever shows this", categories: { semantic: 1 } },
    { says: "What it shows, and what it is called" },
    { says: "These words in names, tags and subtitles", categories: { metadata: 1 } },
  ],
  image: [
    { says: "The same kind of subject", categories: { semantic: 1 } },
    { says: "Copies first, then look-alikes" },
    {
      says: "The same colours and outlines",
      categories: { copy: 1, localcolor: 1, edge: 1, semantic: 0.5 },
    },
    { says: "Only this very picture", categories: { copy: 1 } },
  ],
  sketch: [
    { says: "What the sketch seems to show", categories: { semantic: 1 } },
    { says: "Its subject, colours and lines" },
    {
      says: "Colours and lines just where they are",
      categories: { localcolor: 2, edge: 1, lightfield: 1 },
    },
  ],
  audio: [
    { says: "Sound of the same kind", categories: { timbre: 1, rhythm: 0.2 } },
    { says: "This recording, its versions, then like sounds" },
    { says: "The same piece, however played", categories: { audiofingerprint: 1, version: 1 } },
    { says: "Only this very recording", categories: { audiofingerprint: 1 } },
  ],
  video: [
    { says: "The same kind of scene", categories: { semantic: 1, timbre: 0.2 } },
    { says: "This footage first, then look-alikes" },
    { says: "Only this very footage or its sound", categories: { copy: 1, audiofingerprint: 1 } },
  ],
  model3d: [
    { says: "The same kind of thing", categories: { semantic: 1, shape: 1 } },
    { says: "Copies first, then similar shapes" },
    { says: "The same proportions", categories: { copy: 1, relief: 1 } },
    { says: "Only this very shape", categories: { copy: 1 } },
  ],
};
