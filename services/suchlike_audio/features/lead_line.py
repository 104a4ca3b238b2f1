"""The notes of the main melody of a recording or a score.

Each semitone gets odds of leading and of beginning a note: in a recording from the salience
network, in a score from how much its part behaves like a tune. The melody is the run of notes that
gathers most with fewest leaps.
"""

import numpy as np

from suchlike.vectors import Array
from suchlike_audio.features.played import PlayedSound
from suchlike_audio.features.salience import LOWEST, heard_salience
from suchlike_audio.features.sound import FRAME_RATE, Sound
from suchlike_audio.features.synthesis import NOTE

HELD_SECONDS = 2
"""A shorter rest belongs to the note before it, as it does to a singer."""
REST_ODDS, PAUSE_COST = -1.0, 2.0
LEAP_COST, WIDEST_LEAP = 0.15, 12
"""For each semitone, in nats like the odds."""
LATENCY = 0.75 / FRAME_RATE
"""How long a note has sounded, on average, in the first frame that names it."""

SCORE_RATE = 32
SILENT, SOUNDING, UNSTRUCK, STRUCK = -8.0, 2.0, -3.0, 1.0
"""The odds that stand for what a score says."""
BASS_PITCH, BASS_SEMITONES = 56, 4
"""A part fades as a tune below this pitch."""


def lead_notes(sound: Sound) -> Array:
    """`NOTE`s that do not overlap, in seconds from the sound's first sample."""
    if isinstance(sound, PlayedSound):
        notes = _followed(*_written_salience(sound), SCORE_RATE)
    else:
        notes = _followed(*heard_salience(sound.spectrum), LOWEST, FRAME_RATE)
        for edge in ("start", "end"):
            notes[edge] = (notes[edge] - LATENCY).clip(0)
    following = np.append(notes["start"][1:], np.inf)
    notes["end"] = np.where(following - notes["end"] <= HELD_SECONDS, following, notes["end"])
    return notes


def _followed(leads: Array, begins: Array, lowest: int, rate: int) -> Array:
    from suchlike_audio.features.note_kernels import follow_notes

    rest = leads.shape[1]
    leaps = np.abs(np.arange(rest) - np.arange(rest)[:, None]).clip(max=WIDEST_LEAP)
    path, onsets = follow_notes(
        np.column_stack([leads, np.full(len(leads), REST_ODDS)]).astype(np.float32, order="C"),
        np.column_stack([begins, np.full(len(leads), -PAUSE_COST)]).astype(np.float32, order="C"),
        LEAP_COST * np.pad(leaps, (0, 1)),
    )
    firsts = np.flatnonzero(onsets)
    notes = np.zeros(len(firsts), NOTE)
    notes["start"], notes["end"] = firsts / rate, np.append(firsts[1:], len(path)) / rate
    notes["pitch"] = lowest + path[firsts]
    sounding: Array = notes[path[firsts] != rest]
    return sounding


def _written_salience(sound: PlayedSound) -> tuple[Array, Array, int]:
    """As `heard_salience`, and the first pitch. Of each part only the top note counts."""
    lowest, highest = (int(bound(sound.notes["pitch"], initial=60)) for bound in (np.min, np.max))
    frames = np.arange(int(sound.duration * SCORE_RATE) + 2)
    leads = np.full((len(frames), highest - lowest + 1), SILENT, np.float32)
    begins = np.full_like(leads, UNSTRUCK)
    parts = [sound.notes[sound.notes["voice"] == voice] for voice in set(sound.notes["voice"])]
    parts.sort(key=_tunefulness)
    for part in parts:
        firsts, stops = (
            np.rint((part[edge] - sound.start) * SCORE_RATE).astype(int).clip(0, frames[-1])
            for edge in ("start", "end")
        )
        pitches, top = part["pitch"].astype(int) - lowest, np.full(len(frames), -1)
        for first, stop, pitch in zip(firsts, np.maximum(stops, firsts + 1), pitches, strict=True):
            np.maximum(top[first:stop], pitch, out=top[first:stop])
        # Held through short rests, or the line would drop into the accompaniment at each.
        latest = np.maximum.accumulate(np.where(top >= 0, frames, 0))
        held = (top[latest] >= 0) & (frames - latest <= HELD_SECONDS * SCORE_RATE)
        cells = frames[held], top[latest][held]
        leads[cells] = SOUNDING * _tunefulness(part) / _tunefulness(parts[-1])
        begins[cells] = UNSTRUCK
        begins[firsts, pitches] = STRUCK
    return leads, begins, lowest


def _tunefulness(part: Array) -> float:
    """A tune is loud, lies above the bass, has one note at a time, and moves by small steps."""
    together = np.diff(part["start"]) < 0.03
    steps = np.abs(np.diff(part["pitch"]))[~together]
    stepwise = (np.sum((steps > 0) & (steps <= 2)) + 1) / (len(steps) + 2)
    height = 1 / (1 + np.exp2((BASS_PITCH - part["pitch"].mean()) / BASS_SEMITONES))
    single = 1 - together.sum() / len(part)
    return float(part["level"].mean() ** 0.5 * height * (0.3 + single) * (0.3 + stepwise))
