"""A model's preview."""

import io
from typing import TYPE_CHECKING

from suchlike.service import Preview
from suchlike_model3d.features.model import Model
from suchlike_model3d.features.rendering import orbiting, shaded

if TYPE_CHECKING:
    from PIL.Image import Image

SIDE = 256
MARGIN = 0.047


def portrait(model: Model, side: int) -> Image:
    from PIL import Image, ImageOps

    margin = round(MARGIN * side)
    grey = Image.fromarray(shaded(model.upright, orbiting(35, 25), side - 2 * margin))
    tinted = ImageOps.colorize(grey, black="#0d1626", mid="#5f86b3", white="white", midpoint=150)
    return ImageOps.expand(tinted, margin, "white")


def thumbnail(model: Model) -> Preview:
    jpeg = io.BytesIO()
    portrait(model, SIDE).save(jpeg, "JPEG", quality=88)
    return Preview(0.0, jpeg.getvalue())
