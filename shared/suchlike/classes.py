"""What a service declares in order to answer `class` terms.

A trained class is a safetensors file: its samples' rows for each feature, under the name of that
feature's collection, and a JPEG as the bytes of `THUMBNAIL`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from suchlike.messages.classes import BuiltIn
from suchlike.vectors import Array

THUMBNAIL = "thumbnail"

Arrays = Mapping[str, Array]


@dataclass(frozen=True)
class Classifier:
    built_in: Callable[[], dict[str, BuiltIn]]
    read: Callable[[str, Path | None], Arrays]
    """A class from its file, or else the built-in one of that name."""
    judge: Callable[[Arrays, Arrays], Array]
    """A score for each of some objects if it clearly belongs to a class, and otherwise 0.

    It takes the class, and one row an object for each feature that they all have.
    """
