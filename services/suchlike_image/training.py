"""Makes the codebooks and mean embeddings that ship: `python -m suchlike_image.training`.

They are trained on generated pictures, and on pictures that come with scikit-image and that it
lists as CC0 or in the public domain.
"""

import string
from collections.abc import Iterator

import numpy as np
import skimage.data
from PIL import Image, ImageDraw, ImageOps

from suchlike.feature import TrainableFeature
from suchlike.vectors import Array
from suchlike_image.features import CATEGORIES, siglip
from suchlike_image.features.codebooks import SHIPPED
from suchlike_image.features.keypoint_words import train_vocabulary
from suchlike_image.features.picture import Picture
from suchlike_image.samples import SCENES, landscape

PHOTOS = (
    *("astronaut", "camera", "chelsea", "coffee", "rocket"),
    *("brick", "grass", "gravel", "hubble_deep_field", "text"),
)
VIEWS = 12
DOODLES = 64
SUBJECTS = (
    *("a person", "people", "an animal", "a child", "a vehicle", "a building", "a plant", "food"),
    *("a tool", "a landscape", "a room", "a crowd", "a machine", "a picture", "a woman", "a man"),
)
PHRASES = ("{}", "a photo of {}", "{} is outside on a bright day", "{} in front of something else")


def examples() -> Iterator[Picture]:
    rng = np.random.default_rng(0)
    photos = [Image.fromarray(getattr(skimage.data, name)()) for name in PHOTOS]
    # Scenes are more like what libraries hold than textures are, so they count double.
    for picture in [*photos, *photos[:5], *map(landscape, list(SCENES)[:4]), _lettering(rng)]:
        for _ in range(VIEWS):
            size = picture.size * rng.uniform(0.4, 1, 2)
            corner = rng.uniform(0, picture.size - size)
            view = picture.convert("RGB").resize((320, 256), box=(*corner, *(corner + size)))
            yield Picture.from_image(ImageOps.invert(view) if rng.random() < 0.25 else view)


def _lettering(rng: np.random.Generator) -> Image.Image:
    page = Image.new("L", (640, 640), 235)
    for line in range(12):
        letters = "".join(rng.choice(list(string.ascii_letters + " " * 10), 40))
        ImageDraw.Draw(page).text((8, line * 53), letters, 20, font_size=rng.integers(24, 56))
    return page


def doodles() -> Iterator[Array]:
    """Wobbly outlines with a few parts and marks, as a quick drawing of nothing in particular."""
    rng = np.random.default_rng(0)

    def outline(centre: Array, radius: float, turn: float) -> Array:
        angles = np.linspace(0, 2 * np.pi * turn, rng.choice([5, 7, 40, 40, 40])) + rng.random() * 7
        bulges = sum(
            rng.normal(0, 0.3 / k) * np.cos(k * angles + rng.random() * 7) for k in range(2, 7)
        )
        reach = radius * (1 + bulges) * rng.uniform(0.45, 1, (2, 1))
        return np.asarray(centre + (reach * [np.cos(angles), np.sin(angles)]).T)

    for _ in range(DOODLES):
        page = Image.new("RGB", (512, 512), "white")
        size, width = rng.uniform(110, 210), int(rng.integers(3, 9))
        strokes = [body := outline(rng.normal(256, 20, 2), size, 1)]
        for _ in range(rng.integers(2, 12)):
            place = body.mean(axis=0) + rng.uniform(0.2, 1.15) * (
                rng.choice(body) - body.mean(axis=0)
            )
            strokes.append(
                outline(place, size * rng.uniform(0.05, 0.45), float(rng.choice([0.3, 0.6, 1])))
            )
        for stroke in strokes:
            shaky = stroke + rng.normal(0, 1, stroke.shape)
            ImageDraw.Draw(page).line(shaky.ravel().tolist(), "black", width, "curve")
        yield np.asarray(page.resize((int(rng.choice([128, 192, 256])),) * 2))


def semantic_means(pictures: list[Picture]) -> dict[str, Array]:
    siglip.MODEL.folder()
    texts = [
        siglip.embed_text(phrase.format(subject)) for phrase in PHRASES for subject in SUBJECTS
    ]
    embeddings = {
        "text": np.concatenate([row for row in texts if row is not None]),
        "lines": siglip.embed_pictures(doodles(), siglip.PLAIN_GROUND_MERGES),
        "picture": siglip.embed_pictures(picture.rgb for picture in pictures[::5]),
    }
    return {kind: rows.mean(axis=0) for kind, rows in embeddings.items()}


def _save(name: str, arrays: dict[str, Array]) -> None:
    halved = {part: values.astype(np.float16) for part, values in arrays.items()}
    np.savez_compressed(SHIPPED / f"{name}.npz", allow_pickle=False, **halved)


def main() -> None:
    pictures = list(examples())
    _save("keypoint_words", train_vocabulary(pictures))
    _save("semantic_means", semantic_means(pictures))
    for category in CATEGORIES:
        for feature in category.features:
            if isinstance(feature, TrainableFeature):
                _save(feature.name, feature.train(pictures))


if __name__ == "__main__":
    main()
