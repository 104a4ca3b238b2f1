"""ID3, Vorbis, MP4 and RIFF tags, which FFmpeg gives common names, as metadata."""

import re
from collections.abc import Mapping

from suchlike.api import Metadata
from suchlike.texts import text_of

TEXTS = {
    "title": ("title",),
    "artist": ("artist", "album_artist", "performer"),
    "album": ("album",),
    "composer": ("composer",),
    "genre": ("genre",),
    "description": ("description", "comment"),
    "keywords": ("keywords",),
    "copyright": ("copyright",),
}
NUMBERS = {"track": ("track",), "bpm": ("bpm", "tbpm", "tmpo")}
DATES = ("date", "year", "creation_time")
DATE = re.compile(
    r"([12]\d{3})(?:[-/:.]?(0[1-9]|1[0-2])"
    r"(?:[-/:.]?((?:0[1-9]|[12]\d|3[01])(?:T\d\d:\d\d:\d\d)?))?(?!\d))?",
    re.ASCII,
)
"""As much as is valid: some programs write 2020-00-00 for a year."""
LONGEST_TEXT = 2000


def tags_of(*sources: Mapping[str, str]) -> Metadata:
    """The first source that has a tag wins. Ogg keeps them on the stream, most on the file."""
    tags = {
        key.lower(): text.strip() for source in reversed(sources) for key, text in source.items()
    }

    def first(keys: tuple[str, ...]) -> str:
        # FFmpeg passes on the bytes of ID3v1 and RIFF as they are.
        text = next(filter(None, map(tags.get, keys)), "")[:LONGEST_TEXT]
        return text and text_of(text.encode(errors="surrogateescape"))

    metadata: Metadata = {name: text for name, keys in TEXTS.items() if (text := first(keys))}
    for name, keys in NUMBERS.items():
        if number := re.match(r"\d{1,6}", first(keys), re.ASCII):
            metadata[name] = int(number[0])
    if date := DATE.match(first(DATES)):
        metadata["date"] = "-".join(filter(None, date.groups()))
    return metadata
