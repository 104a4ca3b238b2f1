"""Standard MIDI files as notes."""

import io
from pathlib import Path

import numpy as np

from suchlike.errors import TooLarge, Unreadable
from suchlike.texts import text_of
from suchlike.vectors import Array
from suchlike_audio.features.synthesis import NOTE

MAX_MEGABYTES, MAX_HOURS = 4, 5
DRUMS = 9
"""The channel whose notes name drums instead of pitches."""


def is_midi(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(12)
    return head[:4] == b"MThd" or (head[:4], head[8:]) == (b"RIFF", b"RMID")


def read_midi(path: Path) -> tuple[Array, dict[str, str]]:
    """Its pitched notes in order, with one voice for each channel of each track, and its tags."""
    import mido

    if path.stat().st_size > MAX_MEGABYTES * 1e6:
        raise TooLarge(f"The MIDI file is larger than {MAX_MEGABYTES} MB.")
    content = path.read_bytes()
    try:
        file = mido.MidiFile(file=io.BytesIO(content[content.find(b"MThd") :]), clip=True)
    except EOFError:
        raise Unreadable("The MIDI file is truncated.") from None

    played, tempi, tags = [], {0: 500_000}, {}
    for number, track in enumerate(file.tracks):
        tick = 0
        held: dict[tuple[int, int], tuple[int, int]] = {}
        for message in track:
            tick += message.time
            if message.type == "set_tempo":
                tempi[tick] = message.tempo
            elif message.type == "copyright":
                tags["copyright"] = message.text
            elif message.type in ("note_on", "note_off") and message.channel != DRUMS:
                key = message.note, 16 * number + message.channel
                if began := held.pop(key, None):
                    played.append((began[0], tick, key[0], began[1] / 127, key[1]))
                if message.type == "note_on" and message.velocity:
                    held[key] = tick, message.velocity
        played += [(at, tick, key[0], force / 127, key[1]) for key, (at, force) in held.items()]
    notes = np.sort(np.array(played, NOTE), order="start")
    for edge in ("start", "end"):
        notes[edge] = _seconds(notes[edge], tempi, file.ticks_per_beat)
    notes = notes[notes["end"] > notes["start"]]
    if not len(notes):
        raise Unreadable("The MIDI file has no pitched notes.")
    if notes["end"].max() > MAX_HOURS * 3600:
        raise TooLarge(f"The MIDI file is longer than {MAX_HOURS} hours.")
    texts = {"title": file.tracks[0].name} | tags
    return notes, {key: text_of(text.encode(file.charset)) for key, text in texts.items()}


def _seconds(ticks: Array, tempi: dict[int, int], division: int) -> Array:
    """`tempi` gives microseconds a beat from each tick on. A negative division counts frames."""
    if division < 0:
        return ticks / (-(division >> 8) * (division & 0xFF))
    changes, lengths = np.array(sorted(tempi.items()), float).T
    pace = lengths / 1e6 / division
    reached = np.concatenate([[0], np.cumsum(np.diff(changes) * pace[:-1])])
    latest = np.searchsorted(changes, ticks, side="right") - 1
    seconds: Array = reached[latest] + (ticks - changes[latest]) * pace[latest]
    return seconds
