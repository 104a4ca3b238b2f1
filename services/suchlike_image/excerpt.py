"""A picture as a large JPEG, for originals that browsers cannot show or should not load."""

import io
from itertools import islice

from PIL import Image

from suchlike.errors import BadRequest
from suchlike.service import Excerpt, Source
from suchlike_image.features.reading.frames import MAX_FRAMES, PAGED, frames_of, upright
from suchlike_image.features.reading.opening import open_image

SIDE = 2560
QUALITY = 88


def excerpt(source: Source, start: float, end: float) -> Excerpt:
    """The page at `start`, since a page lasts a second, or an animation's first frame."""
    with open_image(source.path) as image:
        page = int(min(start, MAX_FRAMES)) if image.format in PAGED else 0
        frame = next(islice(frames_of(image), page, None), None)
        if frame is None:
            raise BadRequest(f"The file has no page {page + 1}.")
        picture = upright(frame, start, SIDE)
    Image.fromarray(picture.rgb).save(jpeg := io.BytesIO(), "JPEG", quality=QUALITY)
    return Excerpt(jpeg.getvalue(), "image/jpeg")
