"""The messages of `/v1/stream`, named as in the thesis's table D.1. `id` is the client's own."""

from typing import Annotated

from msgspec import Meta, Struct

from suchlike.api.objects import Hit, Object, ObjectDetails, Segment
from suchlike.api.queries import MAX_TERMS, Condition, Limit, Query, TermWeight, Weights

MAX_MESSAGE_BYTES = 64 << 20
KEPT_QUERIES = 4
MAX_LOOKUPS = 200


class Message(Struct, tag_field="type", forbid_unknown_fields=True):
    id: str | int


class Search(Message, tag="Q_SIM"):
    query: Query


class MoreLikeThis(Message, tag="Q_MLT"):
    like: Annotated[list[str], Meta(min_length=1, max_length=MAX_TERMS)]
    unlike: Annotated[list[str], Meta(max_length=MAX_TERMS)] = []
    media_types: list[str] = []
    where: Annotated[list[Condition], Meta(max_length=100)] = []
    limit: Limit = 50


class NewWeights(Struct, forbid_unknown_fields=True):
    """What is left out stays as it is."""

    weight: TermWeight | None = None
    categories: Weights = {}


class Weigh(Message, tag="Q_WEIGH"):
    terms: list[NewWeights]


class Cancel(Message, tag="Q_CANCEL"):
    pass


class Lookup(Message, tag="M_LOOKUP"):
    objects: Annotated[list[str], Meta(max_length=MAX_LOOKUPS)]


Asked = Search | MoreLikeThis | Weigh | Cancel | Lookup


class Start(Message, tag="QR_START"):
    pass


class Objects(Message, tag="QR_OBJECT"):
    objects: list[Object]


class Segments(Message, tag="QR_SEGMENT"):
    segments: list[Segment]


class Similarity(Message, tag="QR_SIMILARITY"):
    term: int
    category: str
    media_type: str
    scores: dict[str, float]
    """By segment id."""


class Ranking(Message, tag="QR_RANKING"):
    """The fields of a search's reply, for what has arrived so far."""

    results: list[Hit]
    missing: list[str]
    timings: dict[str, float]
    terms: list[str]
    weights: list[dict[str, float]]


class Details(Message, tag="QR_METADATA"):
    objects: list[ObjectDetails]


class End(Message, tag="QR_END"):
    cancelled: bool = False


class Error(Message, tag="QR_ERROR"):
    status: int
    detail: str


Told = Start | Objects | Segments | Similarity | Ranking | Details | End | Error
