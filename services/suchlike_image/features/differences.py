"""Whether two overlaid pictures are one picture, and what was done to each.

Saving, scaling and grading change every part a little and alike. A second shot or another text
changes some parts far more than the rest. So tone and sharpness are evened out, and what then
stands out must be a caption, or the two are not copies.
"""

import cv2
import numpy as np

from suchlike.duplicates import Flaws
from suchlike.vectors import Array
from suchlike_image.features.overlay import Overlay

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
CHROMA = np.array([[-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]], np.float32)
SAMPLES = 3000
SMOOTHING = 0.7
THUMBNAIL = 240
KNOTS, STIFFNESS = 12, 0.3
BLURS = (0.5, 0.8, 1.1, 1.5, 2.0, 2.8)
SOFTER = 1.1
"""Pixels of blur that even the two out, from which one counts as softer."""
NOISE, TEXTURE_NOISE = 3.0, 0.2
"""A difference is measured in these grey levels plus this share of the contrast around it."""
MOST_USUAL, MOST_USUAL_IF_POOR = 0.8, 1.2
ODD_IN_DOCUMENT, ODD_OVER_INK = (1.6, 3.2), 7.0
LEAST_ODD_IN_PHOTO, ODD_OVER_USUAL = 2.4, 5.0
"""In those units: the limit of the upper quartile, and from where a place stands out."""
GREY, TINGE = 2.5, 2.0
"""Levels of chroma that lightness does not explain: in a grey or toned picture, and by JPEG."""
MOST_HUE_TURN, MOST_RECOLOURING = np.radians(25), 22.0
MOST_CAPTION = 0.25
STROKE = 10
"""Grey levels by which a letter stands out."""
MOST_DARKER, MOST_OTHER_INK = 0.05, 0.2
"""Shares of a caption: that a watermark darkens, and that may be ink in the clean picture."""
INK = 10.0
FLAT, MOST_FLAT = 0.5, 0.6
"""The share without pattern above which a picture is a document, where text is the content."""


def differences(overlay: Overlay, roughness: float) -> Flaws | None:
    """Within the part that both show. `roughness` multiplies what may be put down to noise."""
    inside = cv2.erode(overlay.sides[0].shared, np.ones((7, 7), np.uint8), borderValue=0) > 0
    if (count := np.count_nonzero(inside)) < 64:
        return None
    sample = np.flatnonzero(inside)[:: count // SAMPLES | 1]
    pictures = [rgb.astype(np.float32) for rgb in overlay.laid]
    flaws: Flaws = set(), set()

    sharper, blur = _blur_between([_blurred(rgb @ LUMA, SMOOTHING) for rgb in pictures], sample)
    if blur:
        pictures[sharper] = _blurred(pictures[sharper], blur)
    if blur >= SOFTER:
        flaws[1 - sharper].add("softer")
    elif overlay.bent:
        # A sharp view from another angle is another photo.
        return None

    samples = [rgb.reshape(-1, 3)[sample] for rgb in pictures]
    colours = [_colourfulness(rgb) for rgb in samples]
    richer = int(colours[1] > colours[0])
    if faded := colours[1 - richer] < min(GREY, colours[richer] / 4) and colours[richer] > TINGE:
        flaws[1 - richer].add("grey")
    # What is grey or burnt out in one can be worked out from the other, but not the reverse.
    source = richer if faded else int(np.argmin([(abs(rgb - 128) > 123).sum() for rgb in samples]))
    greys = [rgb @ LUMA for rgb in pictures]
    if np.cov([grey.ravel()[sample] for grey in greys])[0, 1] <= 0:
        return None
    greys[source] = _toned(pictures[source], samples[source], samples[1 - source] @ LUMA)
    greys = [_blurred(grey, SMOOTHING) for grey in greys]

    contrasts = [_contrast(grey) for grey in greys]
    gaps = np.sqrt(np.abs(cv2.blur(np.square(greys[0] - greys[1]), (3, 3))))
    gaps /= roughness * (NOISE + TEXTURE_NOISE * np.minimum(*contrasts))
    usual = np.quantile(gaps.ravel()[sample], 0.75)
    poor = blur >= SOFTER or max(inside.shape) < THUMBNAIL
    if usual > (MOST_USUAL_IF_POOR if poor else MOST_USUAL):
        return None
    document = any((contrast.ravel()[sample] < FLAT).mean() > MOST_FLAT for contrast in contrasts)
    least = LEAST_ODD_IN_PHOTO * (1 + poor / 2)
    if document:
        # Resampling and compression mark all print alike, and leave the paper alone.
        inked = gaps[inside & (np.minimum(*contrasts) > INK)]
        least = np.clip(ODD_OVER_INK * np.median(inked) if len(inked) else 0, *ODD_IN_DOCUMENT)
    odd = (gaps > max(least, ODD_OVER_USUAL * usual * (1 + poor / 2))) & inside
    if odd.any():
        captioned = None if document else _captioned(overlay, greys, contrasts, odd, inside)
        if captioned is None:
            return None
        flaws[captioned].add("captioned")
        inside &= cv2.dilate(odd.astype(np.uint8), np.ones((15, 15), np.uint8)) == 0
    return flaws if faded or _same_colours(pictures[richer], pictures[1 - richer], inside) else None


def _blurred(pixels: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(pixels, (0, 0), sigma)


def _contrast(grey: Array) -> Array:
    """The standard deviation around each pixel."""
    return np.asarray(np.sqrt(np.abs(cv2.blur(grey * grey, (7, 7)) - cv2.blur(grey, (7, 7)) ** 2)))


def _blur_between(greys: list[Array], sample: Array) -> tuple[int, float]:
    """Which is sharper, and the blur that makes its fine detail most like the other's."""

    def detail(grey: Array) -> Array:
        return np.asarray((grey - cv2.blur(grey, (7, 7))).ravel()[sample])

    def likeness(one: Array, other: Array) -> float:
        # No pixel has more say than another, or a caption's strong edges would decide.
        one, other = (each / (np.quantile(np.abs(each), 0.6) + 0.1) for each in (one, other))
        return -float((np.abs(one - other) / (np.abs(one) + np.abs(other) + 1)).mean())

    strength = np.abs([detail(grey) for grey in greys]).min(axis=0)
    if np.median(strength) < FLAT:
        # On bare paper, ripples from compression would count for more than the print.
        sample = sample[strength >= np.quantile(strength, 0.85)]
    details = [detail(grey) for grey in greys]
    best = likeness(*details), 0, 0.0
    for side in (0, 1):
        for blur in BLURS:
            tried = likeness(detail(_blurred(greys[side], blur)), details[1 - side]), side, blur
            if tried[0] <= best[0]:
                break
            best = tried
    return best[1:]


def _colourfulness(rgb: Array) -> float:
    design = np.vander(rgb @ LUMA / 255, 3)
    chroma = rgb @ CHROMA.T
    unexplained = chroma - design @ np.linalg.lstsq(design, chroma)[0]
    return float(np.sqrt(np.square(unexplained).sum(axis=1).mean()))


def _toned(rgb: Array, colours: Array, wanted: Array) -> Array:
    """`rgb` as grey, through the curves that best take its sampled `colours` to `wanted`.

    Lightness and each channel have a curve, straight between `KNOTS` levels.
    """

    def shares(levels: Array) -> Array:
        return np.asarray(1 - abs(levels[..., None] * (KNOTS - 1) / 255 - np.arange(KNOTS))).clip(0)

    design = shares(np.column_stack([colours @ LUMA, colours])).reshape(len(colours), -1)
    # Held smooth, or a curve could paint over something that only one picture shows.
    bends = np.kron(np.diag([1, 2, 2, 2]), np.diff(np.eye(KNOTS), 2, axis=0))
    held = STIFFNESS * bends.T @ bends + 0.01 * np.eye(4 * KNOTS)
    change, trust = wanted - colours @ LUMA, np.ones(len(colours))
    for _ in range(4):
        weighted = design.T * trust
        heights = np.linalg.solve(weighted @ design + held, weighted @ change)
        trust = 1 / (1 + ((design @ heights - change) / (2 * NOISE)) ** 2)
    curves = (heights.reshape(4, KNOTS) @ shares(np.arange(256)).T).astype(np.float32)
    grey = rgb @ LUMA
    planes = map(cv2.convertScaleAbs, (grey, *cv2.split(rgb)))
    return np.asarray(sum(map(cv2.LUT, planes, curves, strict=True), grey)).clip(0, 255)


def _same_colours(richer: Array, poorer: Array, inside: Array) -> bool:
    """Whether one change of tint and saturation gives the other's colours everywhere."""
    # Compression smears colour over 16 pixels.
    size = max(1, inside.shape[1] // 8), max(1, inside.shape[0] // 8)
    whole = cv2.resize(inside.astype(np.float32), size, interpolation=cv2.INTER_AREA) > 0.99
    if not whole.any():
        return False
    source, target = (
        cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)[whole] for rgb in (richer, poorer)
    )
    ours, theirs = (rgb @ CHROMA.T @ (1, 1j) for rgb in (source, target))
    design = np.column_stack([ours, source @ LUMA, np.ones(len(ours))])
    weights = np.linalg.solve(
        design.T.conj() @ design + 4 * len(ours) * np.diag([1, 1, 1e-6]),
        design.T.conj() @ (theirs - ours),
    )
    turned = abs(np.angle(1 + weights[0])) > MOST_HUE_TURN
    return not turned and np.abs(design @ weights + ours - theirs).max() < MOST_RECOLOURING


def _captioned(
    overlay: Overlay, greys: list[Array], contrasts: list[Array], odd: Array, inside: Array
) -> int | None:
    """Which picture has lines of lettering over a photo, if that is all that differs."""
    marked = int(contrasts[1][odd].mean() > contrasts[0][odd].mean())
    added, clean = contrasts[marked], contrasts[1 - marked]
    if odd.sum() > MOST_CAPTION * inside.sum():
        return None
    reach = max(max(odd.shape) // 12, 5)
    joined = cv2.dilate(odd.astype(np.uint8), np.ones((reach // 3, reach), np.uint8))
    count, parts = cv2.connectedComponents(joined)
    for line in range(1, count):
        here = np.nonzero(odd & (parts == line))
        height, width = np.ptp(here, axis=1) + 1
        ink = overlay.laid[marked][here]
        pure = ((ink < 40) | (ink > 215)).all(axis=1).mean() > 0.3
        # Where both have lettering, it is another text.
        printed = pure and np.quantile(clean[here], 0.85) < 0.75 * np.quantile(added[here], 0.85)
        watermarked = (greys[marked][here] > greys[1 - marked][here]).mean() > 0.95
        if width < max(2.5 * height, reach) or not (printed or watermarked):
            return None
    both = _both_lettered(overlay.laid[marked], overlay.laid[1 - marked], odd, inside)
    return None if both else marked


def _both_lettered(marked: Array, clean: Array, odd: Array, inside: Array) -> bool:
    """Two texts hide each other's contrast, so only the ends of the longer one stand out."""
    # Not by the tone curves, which paint out white letters if nothing else is white.
    ours, theirs = (_blurred(rgb @ LUMA, SMOOTHING) for rgb in (marked, clean))
    lines = inside & odd.any(axis=1, keepdims=True)
    rest = inside & ~(lines if 2 * lines.sum() < inside.sum() else odd)
    lighter = ours[lines] - np.polyval(np.polyfit(theirs[rest], ours[rest], 1), theirs[lines])
    strokes = np.abs(lighter) > STROKE
    if np.count_nonzero(lighter < -STROKE) <= MOST_DARKER * strokes.sum():
        return False
    added, other = (_ink(rgb)[lines][strokes] for rgb in (marked, clean))
    return bool((other & ~added).sum() >= MOST_OTHER_INK * (added & ~other).sum())


def _ink(rgb: Array) -> Array:
    """Thin marks in black, white or a pure colour."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    thin = cv2.absdiff(grey, cv2.medianBlur(grey, max(grey.shape) // 24 | 1)) > 2 * STROKE
    return np.asarray(thin & ((rgb < 60) | (rgb > 195)).all(axis=2))
