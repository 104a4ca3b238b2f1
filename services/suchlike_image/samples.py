"""Generated landscapes, for the demo and the tests."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageOps

from suchlike.vectors import Array

WIDTH, HEIGHT = 960, 640
BRIGHT = ("#e63946", "#f4a261", "#ffd166", "#2a9d8f", "#f1faee", "#7b5ea7", "#ef7fa8")


class Scene(NamedTuple):
    zenith: str
    horizon: str
    land: str
    roughness: float
    things: tuple[str, ...]


SCENES = {
    "alpine-lake": Scene("#2f74c0", "#d5ecf7", "#17402f", 1.0, ("clouds", "water", "pines")),
    "sunset-sails": Scene("#45246b", "#ffb35c", "#35183d", 0.3, ("sun", "water", "boats")),
    "city-at-night": Scene("#050a24", "#3b4a8c", "#0b1030", 0.2, ("stars", "sun", "towers")),
    "balloons": Scene("#58a8e0", "#fdf0d5", "#4f7d3a", 0.35, ("clouds", "balloons")),
    "flower-meadow": Scene("#7cc4f0", "#f2fbff", "#2f7d2b", 0.25, ("clouds", "flowers")),
    "red-canyon": Scene("#f08a4b", "#ffe9b8", "#7d2a14", 0.8, ("sun", "balloons")),
    "winter-forest": Scene("#8fa9c4", "#f6f1f0", "#dfe9f3", 0.6, ("stars", "pines")),
    "regatta": Scene("#1f8fd6", "#e0f7fa", "#1b6b5c", 0.2, ("clouds", "water", "boats")),
    "northern-night": Scene("#03141f", "#2fbf8f", "#04141a", 0.9, ("stars", "water", "pines")),
    "city-at-dawn": Scene("#6d8fd1", "#ffd0c2", "#4a4468", 0.3, ("clouds", "sun", "towers")),
}


def write_samples(folder: Path) -> None:
    """Each scene, and two altered copies for copy detection to find."""
    folder.mkdir(parents=True, exist_ok=True)
    pictures = {name: landscape(name) for name in SCENES}
    pictures["balloons-cropped"] = pictures["balloons"].crop((120, 40, 800, 520))
    pictures["alpine-lake-grey"] = ImageOps.grayscale(ImageOps.mirror(pictures["alpine-lake"]))
    for name, picture in pictures.items():
        picture.save(folder / f"{name}.jpg", quality=90)


def landscape(name: str, seed: int = 0) -> Image.Image:
    """Another seed gives another view of the same kind."""
    scene = SCENES[name]
    painter = _Painter(scene, np.random.default_rng([seed, *name.encode()]))
    for thing in scene.things:
        if thing in ("stars", "sun", "clouds"):
            getattr(painter, thing)()
    painter.hills()
    for thing in scene.things:
        if thing not in ("stars", "sun", "clouds"):
            getattr(painter, thing)()
    return painter.canvas.reduce(2)


def _blend(first: str, second: str, share: float) -> tuple[int, ...]:
    ends = np.array([ImageColor.getrgb(first), ImageColor.getrgb(second)])
    return tuple(np.rint([1 - share, share] @ ends).astype(int).tolist())


class _Painter:
    """Paints at twice the size, for smooth edges. Places are fractions of the canvas."""

    def __init__(self, scene: Scene, rng: np.random.Generator) -> None:
        self.scene, self.rng = scene, rng
        fade = Image.linear_gradient("L").point(lambda level: min(255, level * 1.7))
        sky = ImageOps.colorize(fade, scene.zenith, scene.horizon)
        self.canvas = sky.resize((2 * WIDTH, 2 * HEIGHT), Image.Resampling.BILINEAR)
        self.pen = ImageDraw.Draw(self.canvas, "RGBA")

    def stars(self) -> None:
        for x, y, size in self.rng.random((220, 3)):
            self._oval(x, y * 0.6, 0.001 + 0.003 * size**4, "#ffffffd0")

    def sun(self) -> None:
        x, y = self.rng.uniform((0.2, 0.18), (0.8, 0.34))
        for radius in np.linspace(0.2, 0.07, 12):
            self._oval(x, y, radius, "#fff2c00c")
        self._oval(x, y, 0.06, "#fff6d8")

    def clouds(self) -> None:
        for x, y in self.rng.uniform((0, 0.06), (1, 0.32), (5, 2)):
            for shift, size in self.rng.uniform((-0.07, 0.015), (0.07, 0.04), (9, 2)):
                self._oval(x + shift, y - size / 2, size, "#ffffff70", stretch=2)

    def hills(self) -> None:
        across = np.linspace(0, 1, 400)
        for depth in np.linspace(0, 1, 5):
            ridge = sum(
                np.interp(across, np.linspace(0, 1, knots), self.rng.normal(0, 0.4 / knots, knots))
                for knots in (6, 13, 31, 83)
            )
            top = 0.46 + 0.3 * depth + self.scene.roughness * (1 - 0.6 * depth) * ridge
            color = _blend(self.scene.horizon, self.scene.land, 0.3 + 0.7 * depth)
            self._shape(np.array([(0, 1), *np.column_stack([across, top]), (1, 1)]), color)

    def water(self) -> None:
        shore = round(self.canvas.height * 0.64)
        above = self.canvas.crop((0, 0, self.canvas.width, shore))
        self.canvas.paste(ImageOps.flip(above).resize((above.width, shore * 2 // 3)), (0, shore))
        self._box(0, 0.64, 1, 0.36, self.scene.zenith + "60")
        for x, y, length in self.rng.uniform((0, 0.65, 0.01), (1, 1, 0.07), (120, 3)):
            self._box(x, y, length, 0.002, "#ffffff48")

    def pines(self) -> None:
        for x, y, size in self._scattered(26, 0.84, 1.04):
            color = _blend("#1f5a43", "#06201a", self.rng.random())
            self._box(x - size / 70, y - size / 4, size / 35, size / 4, "#2b1c14")
            for tier in np.linspace(0.25, 0.8, 5):
                spread = 0.2 * (1.05 - tier)
                bough = [(-spread, 0.12 - tier), (0, -0.2 - tier), (spread, 0.12 - tier)]
                self._shape((x, y) + size * np.array(bough), color)

    def boats(self) -> None:
        for x, y, size in self._scattered(5, 0.7, 0.95):
            for outline, color in (
                ([(0, -1.2), (0, -0.16), (-0.34, -0.16)], "#fffaf0"),
                ([(0.02, -1.05), (0.02, -0.16), (0.27, -0.16)], self._bright()),
                ([(-0.38, -0.12), (0.34, -0.12), (0.22, 0.03), (-0.3, 0.03)], "#2a1d26"),
            ):
                self._shape((x, y) + size * np.array(outline), color)

    def balloons(self) -> None:
        for x, y, size in self._scattered(6, 0.18, 0.62):
            radius, stripes = size * 0.42, (self._bright(), self._bright())
            cone = np.array([(-0.56, 0.5), (0.56, 0.5), (0.1, 1.45), (-0.1, 1.45)])
            self._shape((x, y) + radius * cone, stripes[0])
            for number, stretch in enumerate((1, 0.78, 0.5, 0.18)):
                self._oval(x, y, radius, stripes[number % 2], stretch)
            self._box(x - radius / 10, y + radius * 1.55, radius / 5, radius / 4, "#5b3a1e")

    def flowers(self) -> None:
        for x, y, size in self._scattered(110, 0.66, 1.0):
            radius, color = size * (y - 0.55) / 4, self._bright()
            self._box(x, y, 0.002, 5 * radius, "#1c5420")
            for angle in np.linspace(0, 2 * np.pi, 6, endpoint=False) + self.rng.random():
                self._oval(
                    x + radius * np.cos(angle) / 1.5,
                    y + radius * np.sin(angle),
                    radius * 0.6,
                    color,
                )
            self._oval(x, y, radius / 2, "#7a4a00")

    def towers(self) -> None:
        for shade in (0.55, 0.8, 1.0):
            for x, width, height in self.rng.uniform((-0.03, 0.04, 0.2), (1, 0.09, 0.6), (13, 3)):
                top = 1 - height * (1.7 - shade)
                self._box(x, top, width, 1, _blend(self.scene.horizon, self.scene.land, shade))
                for row in np.arange(top + 0.02, 1, 0.03):
                    for column in np.arange(x + 0.007, x + width - 0.01, 0.014):
                        if self.rng.random() < 0.4:
                            self._box(column, row, 0.007, 0.014, "#ffd98ad0")

    def _bright(self) -> str:
        return BRIGHT[self.rng.integers(len(BRIGHT))]

    def _scattered(self, count: int, top: float, bottom: float) -> Array:
        """Rows of x, y and size, from far to near."""
        things = self.rng.uniform((0.04, top, 0.1), (0.96, bottom, 0.28), (count, 3))
        return np.asarray(things[np.argsort(things[:, 1])])

    def _shape(self, corners: Array, color: str | tuple[int, ...]) -> None:
        self.pen.polygon((corners * self.canvas.size).ravel().tolist(), color)

    def _box(
        self, x: float, y: float, width: float, height: float, color: str | tuple[int, ...]
    ) -> None:
        self._shape(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (width, height) + (x, y), color)

    def _oval(self, x: float, y: float, radius: float, color: str, stretch: float = 1) -> None:
        centre = np.array([x, y]) * self.canvas.size
        reach = radius * self.canvas.height * np.array([stretch, 1])
        self.pen.ellipse([*(centre - reach), *(centre + reach)], color)
