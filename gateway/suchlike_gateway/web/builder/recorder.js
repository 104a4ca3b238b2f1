/** Records an excerpt, or a hummed tune, from the microphone. */

/** @import { Editing } from "./card.js" */
import { button, pickFiles, warning } from "../lib/controls.js";
import { fill, h, styled } from "../lib/dom.js";
import { clock, reason } from "../lib/format.js";
import { keepFile } from "../query/files.js";
import { samplesOf, wav } from "../query/sound.js";
import { trimmer } from "./waveform.js";

const LONGEST_SECONDS = 30;
const TICK_MILLISECONDS = 80;
/** These are made for speech, and would take music for noise. */
const UNFILTERED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
/** @type {Record<string, string>} */
const REFUSALS = {
  NotAllowedError:
    "The browser does not let this page use the microphone. Allow it by the address bar.",
  NotFoundError: "No microphone was found.",
  EncodingError: "Nothing was recorded. Try for a little longer.",
};

/**
 * @param {(seconds: number, level: number) => boolean} goesOn Asked at each tick.
 * @returns {Promise<Blob>}
 */
async function record(goesOn) {
  if (!isSecureContext)
    throw new Error("Browsers allow the microphone only on localhost or HTTPS.");
  const microphone = await navigator.mediaDevices.getUserMedia({ audio: UNFILTERED });
  const [recorder, context] = [new MediaRecorder(microphone), new AudioContext()];
  const meter = context.createMediaStreamSource(microphone).connect(context.createAnalyser());
  const [recent, start] = [new Float32Array(2048), performance.now()];
  const ticks = setInterval(() => {
    /** @type {AnalyserNode} */ (meter).getFloatTimeDomainData(recent);
    const seconds = (performance.now() - start) / 1000;
    if (!goesOn(seconds, Math.max(...recent)) || seconds > LONGEST_SECONDS) recorder.stop();
  }, TICK_MILLISECONDS);
  recorder.start();
  /** @type {BlobEvent} */
  const { data } = await new Promise((resolve) =>
    recorder.addEventListener("dataavailable", resolve),
  );
  clearInterval(ticks);
  context.close();
  for (const track of microphone.getTracks()) track.stop();
  return wav(await samplesOf(data));
}

/** @param {Editing} editing */
export function recorder(editing) {
  const { term, replace } = editing;
  const isHum = term.type === "hum";
  const [controls, note] = [h("div", { class: "row" }), h("div", { role: "status" })];

  /** @param {File | undefined} file */
  const take = (file) => file && replace({ ...keepFile(file), span: undefined });

  async function start() {
    let stopped = false;
    const stop = button("stop", "Stop", () => (stopped = true), { class: "button recording" });
    const [time, level] = [h("span", { class: "time" }, clock(0)), h("span", { class: "level" })];
    fill(controls, stop, level, time);
    stop.focus();
    try {
      const sound = await record((seconds, peak) => {
        time.textContent = clock(seconds);
        styled(level, { level: Math.sqrt(Math.max(peak, 0)) });
        return !stopped && controls.isConnected;
      });
      if (controls.isConnected) take(new File([sound], "recording.wav", sound));
    } catch (error) {
      fill(note, warning(REFUSALS[/** @type {Error} */ (error).name] ?? reason(error)));
      rest();
    }
  }

  function rest() {
    const look = { class: term.file ? "button" : "button primary" };
    fill(
      controls,
      button("microphone", term.file ? "Record again" : "Record", start, look),
      button("file", "Use a file", async () => take((await pickFiles("audio/*"))[0])),
    );
  }

  rest();
  const hint = isHum
    ? "Hum, sing or whistle 5 to 10 seconds of the tune, in any key."
    : "Hold the microphone to the sound for a few seconds.";
  return [term.file ? trimmer(editing) : h("p", { class: "hint" }, hint), controls, note];
}
