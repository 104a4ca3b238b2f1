"""A picture file to what is indexed: a picture and a preview for each page or scene."""

from collections.abc import Iterator
from itertools import pairwise

from suchlike.errors import TooLarge, Unreadable
from suchlike.service import Preview, Source, Summary
from suchlike_image.features.reading.frames import PAGED, read_frames
from suchlike_image.features.reading.opening import open_image
from suchlike_image.metadata import read_metadata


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
        starts, ends = [], []
        for picture, end, begins_scene in read_frames(image):
            ends.append(end)
            # Even a frame that is left out is a sign of life.
            yield picture if begins_scene else None
            if begins_scene:
                starts.append(picture.time)
                if Preview in wanted:
                    yield picture.preview()
        if len(ends) == 1:
            yield Summary(metadata=metadata)
        else:
            length = {"pages": len(ends)} if image.format in PAGED else {"duration": ends[-1]}
            yield Summary(list(pairwise([*starts, ends[-1]])), {**metadata, **length})
