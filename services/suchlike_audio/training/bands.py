"""Recordings of random tunes with a band behind them, and the notes of their lead.

FluidSynth plays the instruments from Frank Wen's FluidR3 (MIT licence; Debian's
`fluid-soundfont-gm`). A share of the leads is sung by a formant synthesiser.
"""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import mido
import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.signal import fftconvolve

from suchlike.vectors import Array
from suchlike_audio.features.sound import RATE
from suchlike_audio.features.synthesis import NOTE
from suchlike_audio.midi import DRUMS
from suchlike_audio.training.tunes import tune

SOUNDFONT = "/usr/share/sounds/sf2/FluidR3_GM.sf2"
SECONDS, SLOT_SECONDS = 8, 9
LEAD, CHORDS, FIGURES, BASS = range(4)
KEYS, ORGANS_AND_STRINGS = (0, 0, 1, 4, 5, 6, 11, 12), (*range(16, 31), 40, 41, 42, 48)
WINDS = (52, 53, 54, 56, 57, *range(59, 83))
PROGRAMS = {
    LEAD: (*KEYS, *ORGANS_AND_STRINGS, *WINDS, 85, 105, 110),
    CHORDS: (0, 0, 2, 4, 5, 16, 19, 21, *range(24, 31), 44, *range(48, 55), 61, 62, *range(88, 92)),
    FIGURES: (0, 1, 4, 6, 12, *range(24, 29), 42, 45, 46, 48, 60, 71),
    BASS: (0, *range(32, 40), 42, 43, 58),
}
"""General MIDI instruments."""
KICK, SNARE, CYMBALS = 36, 38, (42, 42, 46, 51, 54, 70)
TRIADS = np.array([(root, root + third, root + 7) for root in range(12) for third in (3, 4)])
STRIKES = ((0.6, 0.25, 0.15), (0.15, 0.25, 0.6), (0.3, 0.5, 0.2))
"""The odds that chords, figures and bass play once a chord, twice a bar, or on each pulse."""
FORMANTS = ((300, 850), (850, 2300), (2300, 3100))
"""The ranges of a vowel's first three resonances, in hertz."""

Part = list[tuple[float, float, float, float, int]]


def recordings(random: Generator, count: int, mixes: int) -> Iterator[tuple[Array, Array]]:
    """Samples and the lead's notes, for each of several mixes of `count` arrangements."""
    leads, bands = zip(*(_arranged(random) for _ in range(count)), strict=True)
    for notes, played, band in zip(
        leads, _played(random, leads), _played(random, bands), strict=True
    ):
        for _ in range(mixes):
            sung = random.random() < 0.35 or not played.any()
            lower = 12 * (sung and random.random() < 0.5 and notes["pitch"].min() > 56)
            heard = notes.copy()
            heard["pitch"] -= lower
            lead = _sung(random, heard) if sung else played
            decibels = 40 if random.random() < 0.06 else random.uniform(-6 if sung else -14, 6)
            mix = lead / lead.std() * 10 ** (decibels / 20) + band / band.std()
            yield _in_a_room(random, mix), heard


def _arranged(random: Generator) -> tuple[Array, Array]:
    lead, bar = tune(random, SECONDS)
    centre = random.integers(58, 80)
    lead["pitch"] += centre
    span, pulse = bar * random.choice([1, 1, 2]), bar / random.choice([2, 3, 4], p=[0.4, 0.1, 0.5])
    floor = min(centre - random.integers(6, 22), 62)
    strike, figure, walk = (random.choice([span, bar / 2, pulse], p=odds) for odds in STRIKES)
    ring, octaves = random.uniform(0.5, 1.3, 3).clip(max=1), random.choice([1, 1, 2])
    pattern, seventh = random.integers(5, size=8), random.random() < 0.2
    band: Part = []
    for start in np.arange(0, SECONDS, span):
        overlap = np.minimum(lead["end"], start + span) - np.maximum(lead["start"], start)
        classes = np.bincount(lead["pitch"].astype(int) % 12, overlap.clip(0), 12)
        fit = classes[TRIADS % 12].sum(axis=1) + random.normal(0, 0.1 * span, len(TRIADS))
        chord = TRIADS[fit.argmax()]
        close = np.sort(floor + (np.append(chord, [chord[0] + 10] * int(seventh)) - floor) % 12)
        wide = np.concatenate([close - 12, close])
        for at in np.arange(start, start + span - 0.01, strike):
            voiced = wide if octaves == 2 else close
            band += [(at, at + strike * ring[0], pitch, 0.6, CHORDS) for pitch in voiced]
        for index, at in enumerate(np.arange(start, start + span - 0.01, figure)):
            pitch = wide[-1 - pattern[index % len(pattern)]]
            band.append((at, at + figure * ring[1], pitch, 0.6, FIGURES))
        for index, at in enumerate(np.arange(start, start + span - 0.01, walk)):
            pitch = 33 + (chord[2 * (index % 2 and pattern[0] < 2)] - 33) % 12
            band.append((at, at + walk * ring[2], pitch, 0.75, BASS))
    cymbal = random.choice(CYMBALS)
    beats: list[list[int]] = [[KICK], [], [SNARE], [KICK] * int(pattern[1] == 0)]
    for index, at in enumerate(np.arange(0, SECONDS, bar / 4)):
        drums = [int(cymbal), *beats[index % 4]]
        band += [(at, at + 0.1, drum, 0.7, DRUMS) for drum in drums]
    parts = np.array([note for note in band if note[0] < SECONDS], NOTE)
    for voice, chance in ((CHORDS, 0.85), (FIGURES, 0.4), (BASS, 0.8), (DRUMS, 0.6)):
        parts["level"][parts["voice"] == voice] *= random.uniform(0.7, 1.3)
        absent = random.random() > chance and len(np.unique(parts["voice"])) > 1
        parts = parts[(parts["voice"] != voice) | (not absent)]

    lead["end"] -= (lead["end"] - lead["start"]) * random.uniform(0, 0.55) ** 2
    if random.random() < 0.25:
        pause = random.uniform(1, SECONDS)
        lead = lead[(lead["start"] < pause) | (lead["start"] > pause + random.uniform(1, 4))]
    return lead, parts


def _played(random: Generator, pieces: tuple[Array, ...]) -> Array:
    """(pieces, samples), each on instruments of its own."""
    events: list[tuple[float, mido.Message]] = []
    for slot, notes in enumerate(pieces):
        begin = slot * SLOT_SECONDS
        for voice, programs in PROGRAMS.items():
            program = int(random.choice(programs))
            events.append((begin, mido.Message("program_change", channel=voice, program=program)))
            silence = mido.Message("control_change", channel=voice, control=120)
            events.append((begin + SLOT_SECONDS - 0.5, silence))
        for start, end, pitch, level, voice in notes.tolist():
            for at, force in ((start, int(127 * level)), (min(end - 0.004, SECONDS + 0.2), 0)):
                note = mido.Message("note_on", channel=voice, note=int(pitch), velocity=force)
                events.append((begin + at, note))
    events.append((len(pieces) * SLOT_SECONDS, silence))
    events.sort(key=lambda event: event[0])
    waits = np.diff([round(1000 * at) for at, _ in events], prepend=0).tolist()
    track = [message.copy(time=wait) for wait, (_, message) in zip(waits, events, strict=True)]
    with TemporaryDirectory() as folder:
        score, raw = Path(folder, "score.mid"), Path(folder, "sound.raw")
        mido.MidiFile(ticks_per_beat=500, tracks=[mido.MidiTrack(track)]).save(score)
        options = f"-niq -R 0 -C 0 -r {RATE} -T raw -O float -F".split()
        subprocess.run(["fluidsynth", *options, raw, SOUNDFONT, score], check=True)
        stereo = np.fromfile(raw, np.float32, 2 * len(pieces) * SLOT_SECONDS * RATE)
    mono: Array = (stereo[::2] + stereo[1::2]).reshape(len(pieces), -1)[:, : SECONDS * RATE]
    return mono


def _sung(random: Generator, notes: Array) -> Array:
    """A voice with scoops, glides, vibrato, a vowel for each note and gaps for consonants."""
    rate = 200
    clock = np.arange(SECONDS * rate) / rate
    index = np.searchsorted(notes["start"], clock, side="right") - 1
    age, count = clock - notes["start"][index], len(notes)
    pitch = (notes["pitch"] + random.normal(0, random.uniform(0.05, 0.25), count))[index]
    pitch -= random.exponential(0.6, count)[index] * np.exp(-age / 0.06)
    pitch = gaussian_filter1d(pitch, random.uniform(0.01, 0.04) * rate)
    pitch += gaussian_filter1d(random.normal(0, 0.7, len(clock)), 0.05 * rate)
    depth = random.uniform(0, 0.9) ** 2 * (age / 0.3).clip(max=1)
    pitch += depth * np.sin(2 * np.pi * random.uniform(4.5, 7) * clock)
    hertz = 440 * 2 ** ((pitch - 69) / 12)
    sounding = clock < (notes["end"] - random.uniform(-0.04, 0.08, count))[index]
    level = random.lognormal(0, 0.3, count)[index] * sounding
    partials = np.arange(1, 4000 // hertz.min() + 1)[:, None] * hertz
    gains = (partials / hertz) ** -random.uniform(0.7, 1.8) * (partials < 5000)
    for low, high in FORMANTS:
        centre = gaussian_filter1d(random.uniform(low, high, count)[index], 0.03 * rate)
        gains *= 1 + random.uniform(2, 9) / np.hypot(1, (partials - centre) / (50 + centre / 20))
    gains *= gaussian_filter1d(level, 0.015 * rate) / np.linalg.norm(gains, axis=0)
    phase = np.cumsum(np.repeat(hertz, RATE // rate)) / RATE % 1 * 2 * np.pi
    phases = phase.astype(np.float32).reshape(len(clock), -1)
    voice: Array = np.zeros_like(phases)
    for order, gain in enumerate(gains.astype(np.float32), 1):
        voice += gain[:, None] * np.sin(order * phases)
    return voice.ravel()


def _in_a_room(random: Generator, samples: Array) -> Array:
    clock = np.arange(RATE) / RATE
    echo = random.normal(size=RATE) * np.exp(-clock / random.uniform(0.05, 0.3)) * (clock > 0.01)
    echo *= random.uniform(0, 0.9) ** 2 / np.linalg.norm(echo)
    echo[0] = 1
    heard = fftconvolve(samples.astype(np.float32), echo.astype(np.float32))[: len(samples)]
    hiss = random.standard_normal(len(heard), np.float32) * 10 ** random.uniform(-3.5, -1)
    levelled: Array = 0.1 * (heard / heard.std() + hiss)
    return levelled
