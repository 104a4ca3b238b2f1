"""Short generated films with music and subtitles, for the demo and the tests."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from suchlike.vectors import Array
from suchlike_audio.features.synthesis import NOTE, synthesise
from suchlike_video.encoding import SOUND_RATE, writing_mp4

WIDTH, HEIGHT, RATE = 480, 270, 24
SHOT_SECONDS = 3
DISSOLVE_FRAMES = 12
PAN = 160
PENTATONIC = (0, 2, 4, 7, 9)

Colour = tuple[int, int, int]


def _shape(canvas: Array, at: Array, colour: Colour, *corners: tuple[float, float]) -> None:
    cv2.fillPoly(canvas, [np.round((at + corners) * 16).astype(np.int32)], colour, cv2.LINE_AA, 4)


def _oval(canvas: Array, at: Array, colour: Colour, wide: float, high: float) -> None:
    turn = np.linspace(0, 2 * np.pi, 48)
    _shape(canvas, at, colour, *zip(wide * np.cos(turn), high * np.sin(turn), strict=True))


def balloon(canvas: Array, at: Array) -> None:
    _shape(canvas, at, (200, 60, 50), (-25, 18), (25, 18), (7, 42), (-7, 42))
    for wide, colour in ((31, (225, 70, 55)), (21, (250, 215, 110)), (9, (225, 70, 55))):
        _oval(canvas, at, colour, wide, 33)
    _shape(canvas, at, (95, 60, 35), (-8, 47), (8, 47), (6, 58), (-6, 58))


def boat(canvas: Array, at: Array) -> None:
    _shape(canvas, at, (250, 248, 240), (2, -52), (36, 10), (2, 10))
    _shape(canvas, at, (240, 120, 80), (-3, -40), (-3, 10), (-28, 10))
    _shape(canvas, at, (90, 45, 35), (-38, 14), (42, 14), (28, 28), (-27, 28))


def rocket(canvas: Array, at: Array) -> None:
    _shape(canvas, at, (255, 180, 50), (-8, 30), (8, 30), (0, 66))
    _shape(canvas, at, (215, 55, 60), (0, -8), (25, 38), (0, 26), (-25, 38))
    _oval(canvas, at, (238, 240, 245), 13, 38)
    _oval(canvas, at - (0, 12), (50, 110, 190), 6, 6)


@dataclass(frozen=True)
class Shot:
    line: str
    sky: tuple[Colour, Colour]
    land: Colour
    thing: Callable[[Array, Array], None]
    path: tuple[tuple[float, float], tuple[float, float]]
    pan: float = 0.0
    """Pixels by which the camera moves right, up to `PAN` either way."""

    def frames(self, seed: int) -> Iterator[Array]:
        scenery = self._scenery(np.random.default_rng(seed))
        count = SHOT_SECONDS * RATE
        lefts = PAN + np.linspace(0, self.pan, count)
        for left, place in zip(lefts, np.linspace(self.path[0], self.path[1], count), strict=True):
            frame = cv2.warpAffine(scenery, np.array([[1, 0, -left], [0, 1, 0]]), (WIDTH, HEIGHT))
            self.thing(frame, place * (WIDTH, HEIGHT))
            yield frame

    def _scenery(self, random: np.random.Generator) -> Array:
        width, origin = WIDTH + 2 * PAN, np.zeros(2)
        high, low = np.array(self.sky)
        canvas = np.linspace(high, low, HEIGHT)[:, None].repeat(width, axis=1).astype(np.uint8)
        night = high.sum() < 150
        for place in random.random((140 if night else 9, 2)) * (width, 0.5 * HEIGHT):
            for puff in random.normal(0, (16, 3), (1 if night else 5, 2)):
                size = (1.0, 1.0) if night else (random.uniform(14, 26), random.uniform(5, 9))
                _oval(canvas, place + puff, (250, 243, 238), *size)
        sun = random.uniform((PAN + 50, 35), (PAN + WIDTH - 50, 90))
        _oval(canvas, sun, (255, 240, 190), 22, 22)
        x = np.linspace(0, width, 201)
        for depth in (0.35, 0.55, 0.8, 1.0):
            waves = [np.sin(x / n + random.uniform(0, 7)) * n**0.7 for n in (95, 41, 17, 7)]
            ridge = HEIGHT * (0.3 + 0.58 * depth) + (1.5 - depth) * np.sum(waves, axis=0)
            red, green, blue = (low + depth * (np.array(self.land) - low)).astype(int).tolist()
            outline = [(0, HEIGHT), *zip(x, ridge, strict=True), (width, HEIGHT)]
            _shape(canvas, origin, (red, green, blue), *outline)
        return canvas


DAWN, NOON = ((95, 105, 185), (255, 195, 150)), ((55, 135, 220), (200, 232, 248))
DUSK, NIGHT = ((120, 45, 110), (255, 150, 60)), ((8, 12, 45), (55, 75, 140))
FILMS = {
    "Balloon ride": (
        Shot("We lift off at dawn.", DAWN, (70, 50, 95), balloon, ((0.3, 0.7), (0.35, 0.2))),
        Shot("Green hills drift by.", NOON, (30, 105, 45), balloon, ((0.15, 0.3), (0.85, 0.3))),
        Shot("Down into the desert.", DUSK, (120, 45, 20), balloon, ((0.8, 0.2), (0.4, 0.65))),
    ),
    "Under sail": (
        Shot("A fair wind from the east.", NOON, (10, 70, 140), boat, ((0.85, 0.75), (0.2, 0.75))),
        Shot("The coast slips by.", DUSK, (45, 25, 80), boat, ((0.45, 0.75), (0.5, 0.75)), PAN),
        Shot("We steer by the stars.", NIGHT, (4, 22, 45), boat, ((0.2, 0.8), (0.8, 0.7))),
    ),
    "Lift-off": (
        Shot("Three, two, one, ignition!", NOON, (170, 115, 55), rocket, ((0.7, 0.8), (0.7, 0.15))),
        Shot("Next stop: the moon.", NIGHT, (25, 20, 40), rocket, ((0.3, 0.8), (0.5, 0.2)), -PAN),
    ),
}  # fmt: skip


def write_samples(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, (title, shots) in enumerate(FILMS.items()):
        path = folder / f"{title.lower().replace(' ', '-')}.mp4"
        tags = {"title": title, "artist": "Suchlike"}
        with writing_mp4(path, (WIDTH, HEIGHT), RATE, True, tags) as writer:
            for position, frame in enumerate(_edited(shots, 10 * number)):
                writer.show(position / RATE, frame)
            writer.sound(_music(number, SHOT_SECONDS * len(shots)))
        path.with_suffix(".srt").write_text(_subtitles(shots), encoding="utf-8")


def _edited(shots: Sequence[Shot], seed: int) -> Iterator[Array]:
    """The third shot dissolves in, and the others are cut to."""
    last = np.zeros(0)
    for number, shot in enumerate(shots):
        for position, frame in enumerate(shot.frames(seed + number)):
            share = (position + 1) / DISSOLVE_FRAMES if number == 2 else 1
            yield cv2.addWeighted(frame, share, last, 1 - share, 0) if share < 1 else frame
        last = frame


def _music(seed: int, seconds: float) -> Array:
    random = np.random.default_rng(seed)
    starts = np.arange(0, seconds - 0.5, 0.25)
    degrees = np.abs(random.choice([-2, -1, 1, 2], len(starts)).cumsum() % 18 - 9)
    pitches = 60 + 2 * seed + 12 * (degrees // 5) + np.take(PENTATONIC, degrees % 5)
    tune = list(zip(starts, pitches, strict=True))
    notes = [(start, start + 0.45, pitch, 1.0, 0) for start, pitch in tune]
    notes += [(start, start + 1.0, pitch - 24, 0.8, 1) for start, pitch in tune[::4]]
    return synthesise(np.array(notes, NOTE), 0, int(seconds * SOUND_RATE), SOUND_RATE, decay=3)


def _subtitles(shots: Sequence[Shot]) -> str:
    return "".join(
        f"{number + 1}\n00:00:{number * SHOT_SECONDS:02},600 --> "
        f"00:00:{(number + 1) * SHOT_SECONDS - 1:02},800\n{shot.line}\n\n"
        for number, shot in enumerate(shots)
    )
