"""Text that a media file holds in an encoding which it does not name."""


def text_of(content: bytes) -> str:
    import chardet  # Not at the top: a search starts the services too, and reads no such text.

    detected = chardet.detect(content, max_bytes=len(content) or 1, prefer_superset=True)
    return content.decode(detected["encoding"] or "utf-8", "replace")
