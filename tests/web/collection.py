"""Files that browsers or careless pages have trouble with, and sounds for the microphone."""

import shutil
import wave

import mido
import numpy as np
from PIL import Image

from suchlike_audio import samples as audio
from tests.video.media import write as write_video

MARKUP = '=1+1,"<img src=x onerror=alert(1)>.png'
AVI_SECONDS = 24


def write_oddities(folder, photo):
    shutil.copy(photo, folder / f"{photo.stem}-again.jpg")
    Image.effect_mandelbrot((90, 60), (-2, -1, 1, 1), 20).save(folder / MARKUP)
    first, second = (Image.new("CMYK", (side, 400), (side // 3, 0, 90, 0)) for side in (600, 700))
    first.save(folder / "pages.tif", save_all=True, append_images=[second])
    frames = [np.full((48, 64, 3), 200, np.uint8)] * (2 * AVI_SECONDS)
    write_video(folder / "old.avi", frames, codec="mpeg4", rate=2)
    scale = [
        mido.Message("note_on", note=note, velocity=velocity, time=wait)
        for note in range(60, 72)
        for velocity, wait in ((80, 0), (0, 480))
    ]
    mido.MidiFile(tracks=[mido.MidiTrack(scale)]).save(folder / "scale.mid")
    (folder / "broken.jpg").write_bytes(photo.read_bytes()[:900])


def played(title, start=0):
    return audio.TUNES[title].render()[start * audio.RATE :]


def hummed(title, seconds=12):
    """The melody alone, lower and slower."""
    notes = audio.TUNES[title].notes()
    notes = notes[notes["voice"] == audio.MELODY]
    times = np.arange(seconds * audio.RATE) / audio.RATE / 1.1
    sung = notes[np.searchsorted(notes["start"], times, side="right") - 1]
    phase = 2 * np.pi * np.cumsum(440 * 2 ** ((sung["pitch"] - 84) / 12)) / audio.RATE
    return (times < sung["end"]) * (np.sin(phase) + np.sin(2 * phase) / 2) / 3


def write_wav(path, samples):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, audio.RATE, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    return path
