"""Any Pillow image to a small one in 8-bit sRGB, with alpha if it has any."""

import io
from contextlib import suppress
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from suchlike.vectors import Array

DEEP_MODES = ("I", "I;16", "I;16B", "I;16L", "I;16N", "F")
STRIP_PIXELS = 1 << 22

# Keyed by the code points of ITU-T H.273: linear BT.2020 and Display P3 to linear sRGB.
PRIMARIES = {
    9: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    12: [[1.2249, -0.2249, 0.0], [-0.0421, 1.0421, 0.0], [-0.0196, -0.0786, 1.0983]],
}
SRGB, PQ, HLG = 13, 16, 18
WHITE_NITS = 203
KNEE = 0.6


def small_srgb(image: Image.Image, side: int) -> Image.Image:
    """Mode RGB or RGBA, at most `side` pixels long. `info["cicp"]` is (primaries, transfer)."""
    small = _reduced(image, side)
    alpha = small.getchannel("A") if small.mode == "RGBA" else None
    if profile := image.info.get("icc_profile"):
        small = _through_profile(small, profile)
    elif cicp := image.info.get("cicp"):
        small = _through_code_points(small.convert("RGB"), *cicp)
    small = small.convert("RGB")
    if alpha and np.asarray(alpha).min() < 255:
        small.putalpha(alpha)
    return small


def _reduced(image: Image.Image, side: int) -> Image.Image:
    """Strip by strip, so that a huge picture is never copied whole."""
    scale = min(1, side / max(image.size))
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    factor = max(1, max(image.size) // (2 * side))
    rows = factor * max(1, STRIP_PIXELS // (image.width * factor))
    boxes = [
        (0, top, image.width, min(top + rows, image.height)) for top in range(0, image.height, rows)
    ]
    levels = _levels(image, boxes) if image.mode in DEEP_MODES else None
    strips = [_eight_bit(image.crop(box), levels).reduce(factor) for box in boxes]
    whole = Image.new(strips[0].mode, (strips[0].width, sum(strip.height for strip in strips)))
    for number, strip in enumerate(strips):
        whole.paste(strip, (0, number * rows // factor))
    return whole.resize(size, Image.Resampling.HAMMING)


def _levels(image: Image.Image, boxes: list[tuple[int, int, int, int]]) -> tuple[float, float]:
    """Black and white. Sensors put 10 to 14 bits in 16, and floats have no agreed range."""
    strips = (np.nan_to_num(np.asarray(image.crop(box)), posinf=0, neginf=0) for box in boxes)
    extremes = np.array([(strip.min(), strip.max()) for strip in strips], float)
    black, peak = min(extremes.min(), 0), extremes.max()
    whites = (1, 255, 65535) if image.mode == "F" else (255, 1023, 4095, 65535)
    return black, next((white for white in whites if peak <= white), peak)


def _eight_bit(strip: Image.Image, levels: tuple[float, float] | None) -> Image.Image:
    if levels:
        values = np.asarray(strip, np.float32)
        scaled = np.nan_to_num((values - levels[0]) / (levels[1] - levels[0]))
        grey = Image.fromarray(_bytes(scaled))
        if "transparency" not in strip.info:
            return grey
        grey.putalpha(Image.fromarray(_bytes(values != strip.info["transparency"])))
        return grey.convert("RGBA")
    if strip.has_transparency_data:
        return strip.convert("RGBA")
    if strip.mode in ("L", "RGB", "CMYK"):
        return strip
    return strip.convert("L" if strip.mode == "1" else "RGB")


def _through_profile(image: Image.Image, profile: bytes) -> Image.Image:
    transform = _transform(profile, image.mode)
    return transform.apply(image) if transform else image


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    # Viewers ignore a profile that is damaged or made for another mode.
    with suppress(ImageCms.PyCMSError, OSError):
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    return None


def _through_code_points(image: Image.Image, primaries: int, transfer: int) -> Image.Image:
    if primaries not in PRIMARIES and transfer not in (PQ, HLG):
        return image
    light = linear_light(np.arange(256) / 255, transfer)[np.asarray(image)]
    light = (light @ np.transpose(PRIMARIES.get(primaries, np.eye(3)))).clip(0)
    if transfer in (PQ, HLG):
        # Highlights roll off towards white, keeping their hue.
        peak = light.max(axis=2, keepdims=True).clip(KNEE)
        light *= (1 - (1 - KNEE) ** 2 / (peak + 1 - 2 * KNEE)) / peak
    coded = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return Image.fromarray(_bytes(coded))


def linear_light(signal: Array, transfer: int = SRGB) -> Array:
    """Light, with diffuse white at 1. PQ and HLG are those of ITU-R BT.2100."""
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        ratio = (root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)
        return np.asarray(10_000 * ratio ** (1 / 0.1593017578125) / WHITE_NITS)
    if transfer == HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.asarray(1000 * np.where(signal < 0.5, signal**2 / 3, bright) ** 1.2 / WHITE_NITS)
    return np.where(signal < 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _bytes(fractions: Array) -> Array:
    return np.asarray(np.rint(np.clip(fractions, 0, 1) * 255), np.uint8)
