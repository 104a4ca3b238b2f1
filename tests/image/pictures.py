"""Pictures and files for the image tests."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from suchlike.service import Source, Summary
from suchlike_image.features.picture import Picture
from suchlike_image.service import SERVICE

RED, GREEN, BLUE, YELLOW = (220, 30, 30), (30, 180, 60), (40, 60, 210), (240, 220, 50)


def quarters(size=(120, 80)):
    """Each corner in its own colour, so that any turn or flip shows."""
    corners = np.array([[RED, GREEN], [BLUE, YELLOW]], np.uint8)
    return Image.fromarray(corners).resize(size, Image.Resampling.NEAREST)


def corners_of(picture):
    height, width = picture.rgb.shape[:2]
    return picture.rgb[height // 4 :: height // 2, width // 4 :: width // 2].astype(int)


def assert_quarters(picture, tolerance=12):
    assert np.abs(corners_of(picture) - [[RED, GREEN], [BLUE, YELLOW]]).max() <= tolerance


@cache
def clutter(seed):
    """Shapes of all sizes on a shaded ground, with about as many keypoints as a photo."""
    rng = np.random.default_rng(seed)
    ground = Image.fromarray(rng.integers(0, 256, (3, 4, 3), np.uint8))
    image = ground.resize((480, 320), Image.Resampling.BICUBIC)
    pen = ImageDraw.Draw(image, "RGBA")
    for size in 70 * rng.random(260) ** 3 + 8:
        corners = rng.uniform(0, image.size) + rng.normal(0, size / 2, (4, 2))
        pen.polygon(corners.ravel().tolist(), (*rng.integers(0, 256, 3).tolist(), 150))
    return image


def decoded(path):
    """The file's pictures and its summary."""
    items = list(SERVICE.decode(Source(path), frozenset([Picture])))
    (summary,) = (item for item in items if isinstance(item, Summary))
    return [item for item in items if isinstance(item, Picture)], summary


def saved(image, path, **options):
    image.save(path, **options)
    return path
