/** Outline icons on a 24 x 24 grid. */

const RING = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0";
const FRAME = "M6 4h12a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2z";
const THUMB =
  "M4 11h3.5v9H4zM7.5 11L11 4c1.7 0 2.7 1.2 2.4 3L13 9.5h5a2 2 0 0 1 2 2.4l-1.3 6.5a2 2 0 0 1-2 1.6H7.5";

const PATHS = {
  search: "M4 10.5a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0M15.5 15.5L20 20",
  library: "M4 4h6.5v6.5H4zM13.5 4H20v6.5h-6.5zM4 13.5h6.5V20H4zM13.5 13.5H20V20h-6.5z",
  copies: "M9 9h11v11H9zM15 5.5V4H4v11h1.5",
  star: "M12 3.5l2.6 5.5 5.9.8-4.3 4.2 1 6-5.2-2.9L6.8 20l1-6-4.3-4.2 5.9-.8z",
  pulse: "M3 12h4l3-7 4 14 3-7h4",
  image: `${FRAME}M4 17l5-5 4 4 2.5-2.5L20 18M15 8.5v.1`,
  audio: "M4 10v4M8 7v10M12 4v16M16 8v8M20 11v2",
  video:
    "M5 6h9a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V8a2 2 0 0 1 2-2zM16 10.5L21 8v8l-5-2.5",
  model3d: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  file: "M13 3H7a2 2 0 0 0-2 2v14a2 2 0 0 0 2 2h10a2 2 0 0 0 2-2V9zM13 3v6h6",
  text: "M5 7V5h14v2M12 5v14M9 19h6",
  brush: "M20 4l-9.5 9.5M9 13c-2.5 0-3.5 2-3.5 3.5S4.5 19 3.5 19.5C8 21 11.5 19 11 15z",
  pencil: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  eraser: "M9 19l-5-5L14 4l6.5 6.5L12 19zM9 9l6.5 6.5M12 19h8",
  microphone: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21",
  tune: "M9 17.5V6l10-2v11.5M4 17.5a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0M14 15.5a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0",
  motion: "M4 18c7 0 5-11 15-11M15.5 3.5L19 7l-3.5 3.5",
  sliders:
    "M4 7h9M17 7h3M4 17h3M11 17h9M13 7a2 2 0 1 0 4 0a2 2 0 1 0-4 0M7 17a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
  filter: "M4 6h16M7 12h10M10 18h4",
  more: THUMB,
  less: THUMB,
  upload: "M12 15V4M7.5 8.5L12 4l4.5 4.5M4 15v3a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-3",
  download: "M12 4v11M7.5 10.5L12 15l4.5-4.5M4 15v3a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-3",
  close: "M6 6l12 12M18 6L6 18",
  check: "M5 12.5l4.5 4.5L19 7.5",
  previous: "M14.5 6l-6 6 6 6",
  next: "M9.5 6l6 6-6 6",
  undo: "M8 5L4 9l4 4M4 9h10.5a5 5 0 0 1 0 10H10",
  trash: "M4 7h16M9.5 7V4h5v3M6.5 7l1 13h9l1-13",
  play: "M8 5l11 7-11 7z",
  stop: "M7 7h10v10H7z",
  warning: "M12 4l9 16H3zM12 10v4.5M12 17.3v.1",
  theme: `${RING}M12 3v18M12 8h8M12 12h9M12 16h8`,
  leave: "M10 4H6a2 2 0 0 0-2 2v12a2 2 0 0 0 2 2h4M10 12h10M16 8l4 4-4 4",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", `icon icon-${name}`);
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
