"""The main melody of a recording or a score, 8 frames a second.

Each semitone gets a salience: in a recording the sum over its harmonics (Salamon and Gómez 2012;
thesis 5.2.3), in a score how much its part behaves like a tune. The melody is the path that
gathers most salience with fewest leaps. The two runners-up of each frame are kept as well, since
the path strays into the accompaniment now and then.
"""

from functools import cache

import numpy as np

from suchlike.vectors import Array
from suchlike_audio.features.pitch_classes import PROFILE_RATE, tuned_peaks
from suchlike_audio.features.played import PlayedSound
from suchlike_audio.features.sound import Sound
from suchlike_audio.features.spectra import moving_mean
from suchlike_audio.features.tracking import best_path

LINE_RATE = PROFILE_RATE
NOTES = 128
REST = 0
LOWEST, HIGHEST = 46, 92
HARMONICS, HARMONIC_DECAY = 8, 0.8
COMPRESSION = 0.7
BASS_PITCH, BASS_SEMITONES = 56, 4
"""Peaks fade below this pitch, where the bass and the chords are."""
LEAP_COST, CHANGE_COST = 0.03, 0.1
FAINT, RUNNER_UP = 0.05, 0.4
HELD_SECONDS = 2


def lead_line(sound: Sound) -> Array:
    """(frames, 3) MIDI notes: the melody and its runners-up, or `REST`."""
    if isinstance(sound, PlayedSound):
        salience, lowest = _written_salience(sound)
    else:
        salience, lowest = _heard_salience(sound), LOWEST
    strongest = salience.max(axis=1)
    shares = salience / (strongest[:, None] + 1e-12)
    pitches = np.arange(shares.shape[1])
    leaps = np.abs(pitches[:, None] - pitches)
    moves = CHANGE_COST * (leaps > 0) + LEAP_COST * leaps.clip(max=10)
    path = best_path(-shares, moves.astype(np.float32))

    shares[(pitches - path[:, None]) % 12 == 0] = 0
    others = np.argsort(-shares, axis=1)[:, :2]
    others = np.where(np.take_along_axis(shares, others, 1) > RUNNER_UP, others + lowest, REST)
    line = np.column_stack([path + lowest, others]).astype(np.uint8)
    line[strongest <= FAINT * moving_mean(strongest, 8 * LINE_RATE) + 1e-5] = REST
    return line


def _heard_salience(sound: Sound) -> Array:
    peaks = sound.shared(tuned_peaks)
    cells = peaks.frames * NOTES + np.rint(peaks.pitches).astype(np.intp)
    heights = np.bincount(cells, peaks.heights, peaks.count * NOTES).astype(np.float32)
    salience: Array = heights.reshape(-1, NOTES) ** COMPRESSION @ _harmonic_sums()
    return salience


@cache
def _harmonic_sums() -> Array:
    """(NOTES, pitches from LOWEST to HIGHEST): what a peak says for each fundamental."""
    sums = sum(
        HARMONIC_DECAY**order * np.eye(NOTES, k=-round(12 * np.log2(order + 1)))
        for order in range(HARMONICS)
    )
    fading = 1 + np.exp2((BASS_PITCH - np.arange(NOTES)) / BASS_SEMITONES)
    weights: Array = (sums / np.outer(fading, fading) ** 0.5)[:, LOWEST:HIGHEST]
    return weights.astype(np.float32)


def _written_salience(sound: PlayedSound) -> tuple[Array, int]:
    """Of each part only the top note counts, held through short rests. Also the first pitch."""
    salience = np.zeros((int(sound.duration * LINE_RATE) + 1, NOTES), np.float32)
    for voice in np.unique(sound.notes["voice"]):
        part = sound.notes[sound.notes["voice"] == voice]
        firsts, stops = (
            np.rint((part[edge] - sound.start) * LINE_RATE).astype(int).clip(0, len(salience))
            for edge in ("start", "end")
        )
        top = np.zeros(len(salience), int)
        for first, stop, pitch in zip(firsts, stops, part["pitch"].astype(int), strict=True):
            np.maximum(top[first:stop], pitch, out=top[first:stop])
        top = held(top, top != REST, HELD_SECONDS * LINE_RATE)
        frames = np.flatnonzero(top)
        cells = frames, top[frames]
        salience[cells] = np.maximum(salience[cells], _tunefulness(part))
    lowest, highest = (int(bound(sound.notes["pitch"], initial=60)) for bound in (np.min, np.max))
    return salience[:, lowest : max(highest + 1, lowest + 2)], lowest


def _tunefulness(part: Array) -> float:
    """A tune is loud, lies above the bass, has one note at a time, and moves by small steps."""
    together = np.diff(part["start"]) < 0.03
    steps = np.abs(np.diff(part["pitch"]))[~together]
    stepwise = (np.sum((steps > 0) & (steps <= 2)) + 1) / (len(steps) + 2)
    height = 1 / (1 + np.exp2((BASS_PITCH - part["pitch"].mean()) / BASS_SEMITONES))
    single = 1 - together.sum() / len(part)
    return float(part["level"].mean() ** 0.5 * height * (0.3 + single) * (0.3 + stepwise))


def held(pitches: Array, sounding: Array, longest: int) -> Array:
    """Each rest takes the pitch before it for up to `longest` frames, and is `REST` after that."""
    frames = np.arange(len(pitches))
    latest = np.maximum.accumulate(np.where(sounding, frames, -longest - 1))
    return np.where(frames - latest <= longest, pitches[latest.clip(0)], REST)
