"""A model's preview."""

import io

from suchlike.service import Preview
from suchlike_model3d.features.model import Model
from suchlike_model3d.features.rendering import orbiting, shaded

SIDE = 256
MARGIN = 12


def thumbnail(model: Model) -> Preview:
    from PIL import Image, ImageOps

    grey = Image.fromarray(shaded(model.upright, orbiting(35, 25), SIDE - 2 * MARGIN))
    tinted = ImageOps.colorize(grey, black="#0d1626", mid="#5f86b3", white="white", midpoint=150)
    jpeg = io.BytesIO()
    ImageOps.expand(tinted, MARGIN, "white").save(jpeg, "JPEG", quality=88)
    return Preview(0.0, jpeg.getvalue())
