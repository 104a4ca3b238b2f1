"""Text that a media file holds in an encoding which it does not name."""

from collections.abc import Sequence

OF_TAGS = ("utf-8", "cp1252")
"""A few words are too short to tell more apart: a third of Western names would be misread."""


def text_of(content: bytes, encodings: Sequence[str] | None = OF_TAGS) -> str:
    """None allows any encoding."""
    import chardet  # Not at the top: a search starts the services too, and reads no such text.

    detected = chardet.detect(
        content, max_bytes=len(content) or 1, prefer_superset=True, include_encodings=encodings
    )
    return content.decode(detected["encoding"] or "utf-8", "replace")
