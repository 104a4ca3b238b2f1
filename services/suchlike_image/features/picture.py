"""What every picture feature reads: a photo, a page, a keyframe or a sketch."""

import io
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, Self

import cv2
import numpy as np
from PIL import Image

from suchlike.feature import Feature
from suchlike.service import Preview
from suchlike.vectors import Array, Vectors
from suchlike_image.features.srgb import linear_light, small_srgb

SIDE = 512
PREVIEW_SIDE = 384
PREVIEW_QUALITY = 88
COLOR_SIDE = 48
BLANK_RANGE = 6
GREY_CHROMA = 4.0
LIGHT_INK = 200
DARK_GROUND = (48, 48, 48)
# Linear sRGB to CIE XYZ, relative to white.
TO_XYZ = np.array(
    [[0.43395, 0.37621, 0.18984], [0.21267, 0.71516, 0.07217], [0.01776, 0.10948, 0.87276]],
    np.float32,
)

# Pictures are small, and the workers already fill the cores.
cv2.setNumThreads(1)


@dataclass(eq=False)
class Picture:
    rgb: Array
    """Height x width x 3, uint8 sRGB, at most `SIDE` pixels long."""
    time: float = 0.0
    opacity: Array | None = None
    """Height x width, uint8, if some of the original was transparent."""
    shared: dict[object, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def from_image(cls, image: Image.Image, time: float = 0.0, side: int = SIDE) -> Self:
        small = small_srgb(image, side)
        if small.mode == "RGB":
            return cls(np.asarray(small), time)
        pixels = np.asarray(small)
        opacity = pixels[..., 3]
        dark_share = (opacity * (pixels[..., :3].min(axis=2) < LIGHT_INK)).sum()
        ground = DARK_GROUND if dark_share < 0.02 * opacity.sum() else "white"
        flat = Image.new("RGB", small.size, ground)
        flat.paste(small, mask=small)
        return cls(np.asarray(flat), time, opacity)

    @classmethod
    def from_preview(cls, preview: Preview) -> Self:
        return cls(np.asarray(Image.open(io.BytesIO(preview.jpeg)).convert("RGB")), preview.time)

    def preview(self) -> Preview:
        small = fitted(self.rgb, min(PREVIEW_SIDE, max(self.rgb.shape[:2])))
        Image.fromarray(small).save(jpeg := io.BytesIO(), "JPEG", quality=PREVIEW_QUALITY)
        return Preview(self.time, jpeg.getvalue())

    @cached_property
    def grey(self) -> Array:
        return cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY)

    @cached_property
    def colors(self) -> Array:
        """`rgb` squeezed to `COLOR_SIDE` x `COLOR_SIDE`."""
        return squeezed(self.rgb, COLOR_SIDE)

    @cached_property
    def lab(self) -> Array:
        """`colors` in CIELAB, with L from 0 to 100."""
        return to_lab(self.colors)

    @cached_property
    def is_blank(self) -> bool:
        return all(np.ptp(self.rgb[..., channel]) <= BLANK_RANGE for channel in range(3))

    @cached_property
    def is_grey(self) -> bool:
        return bool(np.hypot(self.lab[..., 1], self.lab[..., 2]).max() < GREY_CHROMA)


class PictureFeature(Feature[Picture]):
    reads = Picture
    terms: tuple[str, ...] = ("image", "sketch", "video")


def one_row(picture: Picture, values: Array) -> Vectors:
    return Vectors.at(picture.time, np.asarray(values, np.float32).reshape(1, -1))


def once_per_picture[T](compute: Callable[[Picture], T]) -> Callable[[Picture], T]:
    """For work that several features share."""

    @wraps(compute)
    def remembered(picture: Picture) -> T:
        if compute not in picture.shared:
            picture.shared[compute] = compute(picture)
        result: T = picture.shared[compute]
        return result

    return remembered


def resized(pixels: Array, width: int, height: int) -> Array:
    shrinks = width * height < pixels.shape[0] * pixels.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    return cv2.resize(pixels, (width, height), interpolation=method)


def squeezed(pixels: Array, side: int) -> Array:
    """As a square, whatever the shape was."""
    return resized(pixels, side, side)


def fitted(pixels: Array, side: int) -> Array:
    """In the same shape, `side` pixels long."""
    height, width = (max(1, round(n * side / max(pixels.shape[:2]))) for n in pixels.shape[:2])
    return resized(pixels, width, height)


def to_lab(rgb: Array) -> Array:
    """OpenCV's and scikit-image's each add a tenth of a second or more to the first query."""
    xyz = linear_light(rgb.astype(np.float32) / 255) @ TO_XYZ.T
    x, y, z = np.moveaxis(np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)
