"""Picture files to `Picture`s, for every service that takes one as a query."""

from collections.abc import Iterator
from itertools import islice

from suchlike.errors import BadRequest
from suchlike.service import TermInput
from suchlike_image.features.drawing import PAPER_WHITE
from suchlike_image.features.picture import Picture
from suchlike_image.features.reading.frames import read_frames
from suchlike_image.features.reading.opening import open_image

QUERY_PICTURES = 4


def read_term(term: TermInput) -> Iterator[Picture]:
    """The picture, or its first few pages or scenes."""
    with open_image(term.file.path) as image:
        scenes = (frame.picture for frame in read_frames(image) if frame.begins_scene)
        yield from islice(scenes, QUERY_PICTURES)


def read_sketch(term: TermInput) -> Iterator[Picture]:
    for sketch in read_term(term):
        if sketch.is_blank and sketch.rgb.min() >= PAPER_WHITE:
            raise BadRequest("The sketch is empty: draw something first.")
        yield sketch
