"""An open picture file to small upright pictures, one for each page or frame."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageSequence
from PIL.ExifTags import Base

from suchlike.errors import TooLarge
from suchlike.vectors import Array
from suchlike_image.features.picture import PREVIEW_SIDE, SIDE, Picture, squeezed
from suchlike_image.features.reading.opening import read_orientation

MAX_DECODED_PIXELS = 300_000_000
MAX_FRAMES = 20_000
MAX_PIXELS_OF_ALL_FRAMES = 50 * 10**9
REMEMBERED_SCENES = 64
PAGED = ("TIFF", "HEIF")
ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")
# Browsers show a frame with no usable delay for this long.
DEFAULT_DELAY = 0.1
# Mean colour differences from the recent scenes: at once, and after a second of the same scene.
CUT, DRIFT = 12.0, 3.0


class Frame(NamedTuple):
    picture: Picture
    end: float
    """Seconds. A page lasts one."""
    begins_scene: bool


def read_frames(image: Image.Image) -> Iterator[Frame]:
    paged, scenes, time = image.format in PAGED, _Scenes(), 0.0
    for frame in frames_of(image):
        picture = upright(frame, time)
        delay = frame.info.get("duration", 0) / 1000
        time = round(time + (1 if paged else delay if delay > 0.01 else DEFAULT_DELAY), 3)
        yield Frame(picture, time, paged or scenes.begins(picture))


def frames_of(image: Image.Image) -> Iterator[Image.Image]:
    """The image, turned to each page or frame in turn."""
    if image.format not in (*PAGED, *ANIMATED):
        yield image
        return
    pixels = 0
    for number, frame in enumerate(ImageSequence.Iterator(image)):
        pixels += frame.width * frame.height
        # Pages differ in size, but an animation can be refused as soon as it shows to be one.
        foreseen = getattr(image, "n_frames", 1) if number == 1 and image.format in ANIMATED else 0
        if max(number + 1, foreseen) > MAX_FRAMES:
            raise TooLarge(f"The file has over {MAX_FRAMES:,} frames or pages.")
        if max(pixels, foreseen * frame.width * frame.height) > MAX_PIXELS_OF_ALL_FRAMES:
            raise TooLarge(f"Its frames have over {MAX_PIXELS_OF_ALL_FRAMES // 10**9} gigapixels.")
        if not (number and image.format == "TIFF" and _is_thumbnail_or_mask(frame)):
            yield frame


class _Scenes:
    def __init__(self) -> None:
        self._start = 0.0
        self._looks: deque[Array] = deque(maxlen=REMEMBERED_SCENES)

    def begins(self, picture: Picture) -> bool:
        look = squeezed(picture.lab, 16)
        if self._looks:
            differences = np.linalg.norm(np.array(self._looks) - look, axis=3).mean(axis=(1, 2))
            if differences.min() < (DRIFT if picture.time - self._start >= 1 else CUT):
                return False
        self._looks.append(look)
        self._start = picture.time
        return True


def _is_thumbnail_or_mask(page: Image.Image) -> bool:
    return bool(page.getexif().get(Base.NewSubfileType, 0) & 0b101)


def upright(frame: Image.Image, time: float, side: int = SIDE) -> Picture:
    # JPEG decodes at a half, a quarter or an eighth of its size, and HEIF may have a thumbnail.
    scale = PREVIEW_SIDE * side / SIDE / max(frame.size)
    frame.draft(None, (math.ceil(frame.width * scale), math.ceil(frame.height * scale)))
    if frame.width * frame.height > MAX_DECODED_PIXELS:
        raise TooLarge(f"The picture has over {MAX_DECODED_PIXELS // 10**6} megapixels.")
    frame.load()
    picture = Picture.from_image(frame, time, side)
    # Asked after loading, because the TIFF reader turns the picture itself and drops the tag.
    orientation = read_orientation(frame)
    opacity = None if picture.opacity is None else _turned(picture.opacity, orientation)
    return replace(picture, rgb=_turned(picture.rgb, orientation), opacity=opacity)


def _turned(pixels: Array, orientation: int) -> Array:
    """EXIF orientations 5 to 8 are 1 to 4 with rows and columns swapped first."""
    if orientation > 4:
        pixels = pixels.swapaxes(0, 1)
    down, right = ((1, 1), (1, -1), (-1, -1), (-1, 1))[(orientation - 1) % 4]
    return np.ascontiguousarray(pixels[::down, ::right])
