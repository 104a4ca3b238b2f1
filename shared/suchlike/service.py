"""What a service is: a declaration that the one runtime carries out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from suchlike.api import Metadata
from suchlike.classes import Classifier
from suchlike.feature import Category

if TYPE_CHECKING:
    from suchlike.duplicates import CopyCheck

PolyLines = Sequence[Sequence[tuple[float, float]]]


@dataclass(frozen=True)
class Source:
    """A file to read, never to write. `path` ends in the suffix that the user gave it."""

    path: Path
    root: Path | None = None
    """References to other files may be followed only inside this folder. None allows none."""


@dataclass(frozen=True)
class TermInput:
    """A query term's content. Which fields are set depends on its type."""

    source: Source | None = None
    text: str = ""
    paths: PolyLines = ()
    background: PolyLines = ()

    @property
    def file(self) -> Source:
        assert self.source, "the gateway sends a file with every term that takes one"
        return self.source


@dataclass(frozen=True)
class Preview:
    """A small JPEG of one moment: a thumbnail, and the input of the neural stage."""

    time: float
    jpeg: bytes


@dataclass(frozen=True)
class Summary:
    """An object's segments, as (start, end) seconds in order, and its metadata."""

    segments: Sequence[tuple[float, float]] = ((0.0, 0.0),)
    metadata: Metadata = field(default_factory=dict)


@dataclass(frozen=True)
class Excerpt:
    """A span of an object in a format that browsers play."""

    content: bytes
    content_type: str


@dataclass(frozen=True)
class Checkpoint:
    """A place from which decoding can go on in another process."""

    state: bytes


@dataclass(frozen=True, kw_only=True)
class Service:
    name: str
    """The media type that it owns."""
    version: int
    """Of its decoding and segmenting. Raising it has every object extracted again."""
    suffixes: tuple[str, ...]
    """Lower case, with the dot. A hint only: content decides."""
    categories: Sequence[Category]
    recognises: Callable[[Source], bool]
    """A quick look at the content. False for another medium, such as a video with no picture."""
    decode: Callable[[Source, frozenset[type]], Iterable[object]]
    """Streams what features read, `Preview`s, and one `Summary`, or raises `Unreadable`.

    It may leave out the types that are not in the given set. Each item counts as a sign of life.
    """
    terms: Mapping[str, Callable[[TermInput], Iterable[object]]]
    """For each type of term, what features describe it from. Times start at 0."""
    samples: Callable[[Path], object]
    """Writes a few generated files into a folder, the same ones each time."""
    revive: Callable[[Preview], object] | None = None
    """Makes what neural features read from a preview. Without it they decode the original."""
    companions: Callable[[Source], Sequence[Path]] | None = None
    """The other files that are part of this one, such as a glTF's buffers."""
    sidecar_suffixes: tuple[str, ...] = ()
    """Files that may be companions of the file whose stem their name starts with."""
    resume: Callable[[Source, frozenset[type], bytes], Iterable[object]] | None = None
    """Like `decode`, from a `Checkpoint` that it streamed."""
    excerpt: Callable[[Source, float, float], Excerpt] | None = None
    classifier: Classifier | None = None
    """For a service that takes `class` terms."""
    duplicates: CopyCheck[Any] | None = None
    """Without it, only identical files are listed as duplicates."""
