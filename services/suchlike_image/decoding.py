"""A picture file to small upright pictures: one, or one for each page or scene."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np
from PIL import Image, ImageSequence
from PIL.ExifTags import Base

from suchlike.errors import BadRequest, TooLarge, Unreadable
from suchlike.service import Preview, Source, Summary, TermInput
from suchlike.vectors import Array
from suchlike_image.features.picture import PREVIEW_SIDE, Picture, squeezed
from suchlike_image.metadata import read_metadata, read_orientation
from suchlike_image.opening import open_image

MAX_DECODED_PIXELS = 300_000_000
MAX_FRAMES = 20_000
QUERY_PICTURES = 4
PAGED = ("TIFF", "HEIF")
ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")
# Browsers show a frame with no usable delay for this long.
DEFAULT_DELAY = 0.1
# Mean colour differences from every scene so far: at once, and after a second of the same scene.
CUT, DRIFT = 12.0, 3.0


def recognises(source: Source) -> bool:
    try:
        with open_image(source.path):
            return True
    except TooLarge:
        return True
    except Unreadable:
        return False


def decode(source: Source, wanted: frozenset[type]) -> Iterator[object]:
    with open_image(source.path) as image:
        metadata = read_metadata(image)
        scenes, frames, end = _Scenes(), 0, 0.0
        for picture, end in _frames(image):  # noqa: B007
            frames += 1
            if scenes.begins(picture, always=image.format in PAGED):
                yield picture
                if Preview in wanted:
                    yield picture.preview()
            else:
                yield None  # a sign of life
        if frames == 1:
            yield Summary(metadata=metadata)
            return
        length = {"pages": frames} if image.format in PAGED else {"duration": round(end, 3)}
        yield Summary(list(pairwise([*scenes.starts, end])), {**metadata, **length})


def read_example(term: TermInput) -> Iterator[Picture]:
    pictures = (item for item in decode(term.file, frozenset()) if isinstance(item, Picture))
    return islice(pictures, QUERY_PICTURES)


def read_sketch(term: TermInput) -> Iterator[Picture]:
    for sketch in read_example(term):
        if sketch.is_blank and sketch.rgb.min() > 250:
            raise BadRequest("The sketch is empty: draw something first.")
        yield sketch


class _Scenes:
    def __init__(self) -> None:
        self.starts: list[float] = []
        self._looks: list[Array] = []

    def begins(self, picture: Picture, always: bool) -> bool:
        if not always:
            look = squeezed(picture.lab, 16)
            if self._looks:
                differences = np.linalg.norm(np.array(self._looks[-64:]) - look, axis=3)
                needed = DRIFT if picture.time - self.starts[-1] >= 1 else CUT
                if differences.mean(axis=(1, 2)).min() < needed:
                    return False
            self._looks.append(look)
        self.starts.append(picture.time)
        return True


def _frames(image: Image.Image) -> Iterator[tuple[Picture, float]]:
    """Each with the time at which it ends. A page lasts one second."""
    several = image.format in PAGED + ANIMATED
    time = 0.0
    for number, frame in enumerate(ImageSequence.Iterator(image) if several else [image]):
        if number >= MAX_FRAMES:
            raise TooLarge(f"The file has over {MAX_FRAMES} frames or pages.")
        if number and image.format == "TIFF" and _is_thumbnail_or_mask(frame):
            continue
        picture = _upright(frame, time)
        delay = frame.info.get("duration", 0) / 1000
        time += 1 if image.format in PAGED else delay if delay > 0.01 else DEFAULT_DELAY
        time = round(time, 3)
        yield picture, time


def _is_thumbnail_or_mask(page: Image.Image) -> bool:
    return bool(page.getexif().get(Base.NewSubfileType, 0) & 0b101)


def _upright(frame: Image.Image, time: float) -> Picture:
    # JPEG decodes at a half, a quarter or an eighth of its size, and HEIF may have a thumbnail.
    scale = PREVIEW_SIDE / max(frame.size)
    frame.draft(None, (math.ceil(frame.width * scale), math.ceil(frame.height * scale)))
    if frame.width * frame.height > MAX_DECODED_PIXELS:
        raise TooLarge(f"The picture has over {MAX_DECODED_PIXELS // 10**6} megapixels.")
    try:
        frame.load()
    except OSError as error:
        raise Unreadable(f"The picture is damaged or cut short: {error}.") from error
    picture = Picture.from_image(frame, time)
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
