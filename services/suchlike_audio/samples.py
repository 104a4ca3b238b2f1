"""Little generated tunes, for the demo and the tests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from suchlike.vectors import Array
from suchlike_audio.encoding import encode_mp3
from suchlike_audio.features.synthesis import NOTE, SOFT, synthesise

RATE = 22_050
BARS = 12
MAJOR, MINOR = (0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10)
BAR_RHYTHMS = (
    (1, 1, 1, 1),
    (1, 0.5, 0.5, 1, 1),
    (1.5, 0.5, 1, 1),
    (0.5, 0.5, 1, 2),
    (1, 1, 0.5, 0.5, 1),
)
MELODY, CHORDS, BASS = range(3)


@dataclass(frozen=True)
class Tune:
    """The seed and the scale decide the notes, the rest how they are played."""

    seed: int
    scale: Sequence[int] = MAJOR
    key: int = 60
    bpm: float = 110
    partials: Sequence[float] = SOFT
    decay: float = 2.0

    def notes(self) -> Array:
        """A melody that steps between the notes of each bar's chord, over a broken chord."""
        random = np.random.default_rng(self.seed)
        played: list[tuple[float, float, int, float, int]] = []
        root, degree = 0, 9
        for bar in range(BARS):
            closing = bar == BARS - 1
            others = [chord for chord in (0, 1, 2, 3, 4, 5) if chord != root]
            root = 0 if closing or not bar else int(random.choice(others))
            beat = 4.0 * bar
            played.append((beat, 3.8, root - 7, 0.5, BASS))
            for eighth, third in enumerate((0, 2, 4, 2, 0, 2, 4, 2)[: 3 if closing else 8]):
                played.append((beat + eighth / 2, 0.9, root + third, 0.22, CHORDS))
            for beats in (4,) if closing else BAR_RHYTHMS[random.integers(len(BAR_RHYTHMS))]:
                near = [step for step in range(5, 15) if 0 < abs(step - degree) <= 3]
                in_chord = [step for step in near if (step - root) % 7 in (0, 2, 4)]
                degree = int(random.choice(near if beat % 1 else in_chord))
                played.append((beat, 0.95 * beats, degree, 1.0, MELODY))
                beat += beats
        seconds = 60 / self.bpm
        return np.array(
            [
                (at * seconds, (at + beats) * seconds, self._pitch(step), level, voice)
                for at, beats, step, level, voice in played
            ],
            NOTE,
        )

    def render(self) -> Array:
        """Mono samples at `RATE`."""
        notes = self.notes()
        length = int((notes["end"].max() + 0.3) * RATE)
        samples = synthesise(notes, 0, length, RATE, self.partials, self.decay)
        levelled: Array = samples * (0.8 / np.abs(samples).max())
        return levelled

    def _pitch(self, degree: int) -> int:
        return self.key + 12 * (degree // 7) + self.scale[degree % 7]


REED = (1.0, 0.05, 0.5, 0.04, 0.25, 0.02, 0.1)
MORNING = Tune(1, MAJOR, 60, 104)
TUNES = {
    "Morning walk": MORNING,
    "Morning walk, for reeds": replace(MORNING, key=57, bpm=116, partials=REED, decay=0.7),
    "Music box": Tune(2, MAJOR, 67, 126, (1.0, 0.0, 0.0, 0.3, 0.0, 0.0, 0.08), 5.0),
    "Rainy window": Tune(3, MINOR, 57, 84, (1.0, 0.2, 0.06), 1.2),
    "Night train": Tune(4, MINOR, 52, 138, (1.0, 0.7, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1), 3.5),
}


def write_samples(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for title, tune in TUNES.items():
        name = title.lower().replace(",", "").replace(" ", "-")
        tags = {"title": title, "artist": "Suchlike", "album": "Generated tunes"}
        (folder / f"{name}.mp3").write_bytes(encode_mp3(tune.render(), RATE, tags))
