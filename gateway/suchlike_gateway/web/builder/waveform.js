/** A sound's waveform, with two handles that choose the part to search with. */

/** @import { Editing } from "./card.js" */
import { iconButton } from "../lib/controls.js";
import { ARROWS, addressOf, clamp, fill, h, paper, placeIn, styled } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { fileOf } from "../query/files.js";
import { RATE, samplesOf } from "../query/sound.js";

const BARS = 96;
const SHORTEST_SECONDS = 0.5;
/** The browser decodes a file whole, at over 20 MB a minute. */
const LONGEST_MINUTES = 20;

/** @param {Editing} editing */
export function trimmer(editing) {
  const element = h("div", { class: "trimmer" });
  load(editing).then(
    (parts) => fill(element, ...parts),
    () => {
      const text = `Trimming needs a format that this browser plays, and under ${LONGEST_MINUTES} minutes.`;
      element.replaceWith(h("p", { class: "hint" }, text));
    },
  );
  return element;
}

/** @param {Editing} editing */
async function load({ term, change }) {
  const [file, player] = [await fileOf(term), h("audio", { preload: "metadata" })];
  await new Promise((resolve, reject) => {
    Object.assign(player, {
      onloadedmetadata: resolve,
      onerror: reject,
      src: addressOf(file, player),
    });
  });
  if (player.duration > LONGEST_MINUTES * 60) throw new RangeError();
  const samples = await samplesOf(file);
  const duration = Math.ceil((samples.length / RATE) * 10) / 10;
  const span = [...(term.span ?? [0, duration])];
  const label = h("span", { class: "time" });

  const handles = ["Start of the excerpt", "End of the excerpt"].map((name, side) => {
    const range = { "aria-valuemin": 0, "aria-valuemax": duration };
    const handle = h("span", { role: "slider", tabindex: 0, "aria-label": name, ...range });
    handle.onkeydown = (event) => {
      const arrow = ARROWS[event.key];
      if (!arrow) return;
      event.preventDefault();
      move(side, span[side] + (arrow[0] - arrow[1]) * (event.shiftKey ? 5 : 0.5));
      commit();
    };
    return handle;
  });
  const wave = h("div", { class: "wave" }, drawBars(samples), ...handles);

  /** @param {number} side @param {number} seconds */
  function move(side, seconds) {
    const [least, most] = side
      ? [span[0] + SHORTEST_SECONDS, duration]
      : [0, span[1] - SHORTEST_SECONDS];
    span[side] = Math.round(clamp(clamp(seconds, least, most), 0, duration) * 10) / 10;
    handles[side].ariaValueNow = String(span[side]);
    handles[side].ariaValueText = clock(span[side], 1);
    styled(wave, { [side ? "end" : "start"]: `${(100 * span[side]) / duration}%` });
    label.textContent = `${clock(span[0], 1)} to ${clock(span[1], 1)}`;
  }

  const commit = () => change({ span: span[0] || span[1] < duration ? [...span] : undefined });

  wave.onpointerdown = (event) => {
    const secondsAt = (/** @type {PointerEvent} */ event) => placeIn(wave, event)[0] * duration;
    const side = Number(secondsAt(event) > (span[0] + span[1]) / 2);
    wave.setPointerCapture(event.pointerId);
    wave.onpointermove = (event) => move(side, secondsAt(event));
    wave.onpointermove(event);
  };
  wave.onlostpointercapture = () => {
    wave.onpointermove = null;
    commit();
  };

  const play = iconButton("play", "Play or stop the excerpt", () => {
    if (!player.paused) return player.pause();
    player.currentTime = span[0];
    return player.play();
  });
  player.onplay = player.onpause = () => fill(play, icon(player.paused ? "play" : "stop"));
  player.ontimeupdate = () => player.currentTime >= span[1] && player.pause();
  move(0, span[0]);
  move(1, span[1]);
  return [wave, h("div", { class: "row" }, play, label), player];
}

/** @param {Float32Array} samples */
function drawBars(samples) {
  const canvas = h("canvas", { width: BARS * 8, height: 144 });
  const length = Math.ceil(samples.length / BARS);
  const levels = Array.from({ length: BARS }, (_, bar) => {
    const part = samples.subarray(bar * length, (bar + 1) * length);
    return Math.sqrt(part.reduce((sum, value) => sum + value * value, 0) / length);
  });
  const [context, loudest] = [paper(canvas), Math.max(...levels, 1e-3)];
  context.fillStyle = "#6b7bea";
  for (const [bar, level] of levels.entries()) {
    const height = Math.max((level / loudest) * canvas.height * 0.85, 4);
    context.roundRect(bar * 8 + 1.5, (canvas.height - height) / 2, 5, height, 2.5);
  }
  context.fill();
  return canvas;
}
