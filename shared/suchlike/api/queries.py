"""What can be asked."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from msgspec import Meta, Struct

from suchlike.errors import BadRequest

MAX_LIMIT = 2000
MAX_TERMS = 16
MAX_QUERY_BYTES = 1 << 30
MAX_GAP_SECONDS = 3600

Limit = Annotated[int, Meta(ge=1, le=MAX_LIMIT)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Weights = dict[str, Annotated[float, Meta(ge=0, le=1e6)]]
TermWeight = Annotated[float, Meta(ge=-1e6, le=1e6)]
PolyLines = Annotated[
    list[Annotated[list[tuple[Fraction, Fraction]], Meta(max_length=10_000)]], Meta(max_length=100)
]


class Term(Struct, forbid_unknown_fields=True, omit_defaults=True):
    type: str = "file"
    """`file` stands for the media type of `data`, whichever that is."""
    data: bytes | None = None
    name: str | None = None
    text: Annotated[str, Meta(max_length=10_000)] | None = None
    id: str | None = None
    paths: PolyLines = []
    background: PolyLines = []
    categories: Weights = {}
    weight: TermWeight = 1.0


def parse_categories(texts: Iterable[str]) -> dict[str, float]:
    """From such as `edge` and `semantic=2`."""
    weights = {}
    for text in texts:
        name, given, weight = text.partition("=")
        try:
            weights[name.strip()] = float(weight) if given else 1.0
        except ValueError:
            raise BadRequest(f"Cannot read {text!r}. Write it like edge or edge=0.5.") from None
    return weights


Terms = Annotated[list[Term], Meta(min_length=1, max_length=MAX_TERMS)]


class Step(Struct, forbid_unknown_fields=True):
    """What follows, at most `within` seconds after the step before has ended."""

    terms: Terms
    within: Annotated[float, Meta(ge=0, le=MAX_GAP_SECONDS)] = 10.0


class Component(Struct, forbid_unknown_fields=True, omit_defaults=True):
    terms: Terms
    then: Annotated[list[Step], Meta(max_length=MAX_TERMS)] = []


class Condition(Struct, forbid_unknown_fields=True):
    field: str
    op: Literal["=", "==", "!=", "<", "<=", ">", ">=", "contains"]
    value: str | float | bool

    @classmethod
    def parse(cls, text: str) -> Self:
        """From such as `duration>60` or `artist contains Bach`."""
        parts: Any = re.fullmatch(
            r"\s*+([\w.]++)\s*+([=!<>]=|[=<>]|(?<=\s)contains\s)(.+)", text, re.S
        )
        if not parts:
            raise BadRequest(f"Cannot read the filter {text!r}. Write it like 'duration>60'.")
        return cls(parts[1], parts[2].strip(), parts[3].strip())


class Query(Struct, forbid_unknown_fields=True, omit_defaults=True):
    components: Annotated[list[Component], Meta(min_length=1, max_length=MAX_TERMS)]
    media_types: list[str] = []
    where: Annotated[list[Condition], Meta(max_length=100)] = []
    limit: Limit = 50
    min_score: Fraction = 0.0
