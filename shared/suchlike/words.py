"""Text as the words by which it is searched."""

import re
import unicodedata

# Scripts without spaces go by single characters.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:(?![{_UNSPACED}])[^\W_]|[\u0900-\u0963\u0966-\u0dff])+")
_IGNORED = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")


def words_of(text: str) -> list[str]:
    """Without case or accents."""
    folded = _IGNORED.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return _WORD.findall(unicodedata.normalize("NFC", folded))
