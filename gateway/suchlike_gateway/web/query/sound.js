/** Decodes and cuts sound in the browser. */

/** The services listen up to 8 kHz. */
export const RATE = 16_000;

/** @type {WeakMap<Blob, Promise<Float32Array>>} */
const decoded = new WeakMap();

/** Mono, at `RATE`. @param {Blob} file */
export function samplesOf(file) {
  const samples = decoded.get(file) ?? decode(file);
  decoded.set(file, samples);
  return samples;
}

/** @param {Blob} file */
async function decode(file) {
  const sound = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(await file.arrayBuffer());
  const mix = sound.getChannelData(0);
  for (let channel = 1; channel < sound.numberOfChannels; channel++) {
    const other = sound.getChannelData(channel);
    // Channels in opposite phase would cancel.
    const sign = other.reduce((sum, value, at) => sum + value * mix[at], 0) < 0 ? -1 : 1;
    for (let at = 0; at < mix.length; at++) {
      mix[at] += (sign * other[at] - mix[at]) / (channel + 1);
    }
  }
  return mix;
}

/** Some seconds of the samples, as a 16-bit WAV file. @param {Float32Array} samples */
export function wav(samples, [start, end] = [0, Infinity]) {
  const pcm = Int16Array.from(samples.subarray(start * RATE, end * RATE), (value) =>
    Math.max(Math.min(value * 32767, 32767), -32767),
  );
  const format = [Uint32Array.of(16), Uint16Array.of(1, 1), Uint32Array.of(RATE, 2 * RATE)];
  const header = ["RIFF", Uint32Array.of(36 + pcm.byteLength), "WAVEfmt ", ...format];
  const data = [Uint16Array.of(2, 16), "data", Uint32Array.of(pcm.byteLength), pcm];
  return new Blob([...header, ...data], { type: "audio/wav" });
}
