"""Tiny generated files of each medium, for tests that are not about what they show."""

import numpy as np
import pillow_heif
import trimesh
from PIL import Image, ImageDraw

from tests.audio import media as audio
from tests.video import media as video

RATE = 8000
PICTURES = ("jpg", "png", "gif", "webp", "tiff", "bmp", "avif", "heic")
SOUNDS = {"wav": "pcm_u8", "flac": "flac", "mp3": "mp3", "m4a": "aac", "opus": "libopus"}
FILMS = {"mp4": "libx264", "webm": "libvpx", "avi": "mpeg4", "ts": "libx264"}
MODELS = ("stl", "obj", "ply", "off", "glb", "3mf", "dae")

pillow_heif.register_heif_opener()


def picture(seed):
    random, image = np.random.default_rng(seed), Image.new("RGB", (96, 64), "white")
    for _ in range(8):
        corners = random.integers(0, (96, 64), (3, 2)).ravel().tolist()
        ImageDraw.Draw(image).polygon(corners, tuple(random.integers(0, 256, 3).tolist()))
    return image


def write(path, seed):
    """The suffix chooses the medium and the format."""
    kind, random = path.suffix[1:], np.random.default_rng(seed)
    if kind in PICTURES:
        picture(seed).save(path)
    elif kind in SOUNDS:
        pitches, time = (
            220 * 2 ** (random.integers(0, 12, (12, 1)) / 12),
            np.arange(RATE // 4) / RATE,
        )
        notes = 0.7 * np.sin(2 * np.pi * pitches * time) * np.exp(-6 * time)
        audio.write(path, notes.ravel(), RATE, SOUNDS[kind])
    elif kind in FILMS:
        video.write(path, [np.asarray(picture(seed))] * 10, codec=FILMS[kind])
    else:
        trimesh.PointCloud(random.normal(size=(12, 3))).convex_hull.export(path)
    return path


def every_format(folder):
    kinds = (*PICTURES, *SOUNDS, *FILMS, *MODELS)
    return [write(folder / f"intact.{kind}", seed) for seed, kind in enumerate(kinds)]
