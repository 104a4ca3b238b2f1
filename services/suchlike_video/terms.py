"""Readers of query terms."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from suchlike.errors import BadRequest
from suchlike.service import TermInput
from suchlike_video.clips import played_clip, skimmed_clip

CLIP_PICTURES = 4


def read_clip(term: TermInput) -> Iterator[object]:
    """The start of a video: its footage, its sound and a few keyframes."""
    path = term.file.path
    if clip := skimmed_clip(path):
        clip.footage.unabridged = cache(lambda: played_clip(path).footage)
    else:
        clip = played_clip(path)
    pictures = clip.pictures
    if not pictures and not clip.sounds:
        raise BadRequest("The clip is blank and silent, so there is nothing to search with.")
    yield clip.footage
    yield from clip.sounds
    chosen = np.linspace(0, len(pictures) - 1, min(len(pictures), CLIP_PICTURES), dtype=int)
    yield from (pictures[position] for position in chosen)


def read_paths(term: TermInput) -> Iterator[TermInput]:
    if not any(len(set(map(tuple, path))) > 1 for path in (*term.paths, *term.background)):
        raise BadRequest("A motion term needs a path of at least two different points.")
    yield term
