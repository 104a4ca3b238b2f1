"""The verbs of checking a library."""

from suchlike.messages.base import Reply, Request


class Counted(Reply):
    points: dict[int, int]
    """By object. One that has none is left out."""


class Backlog(Reply):
    rows: int


class Settle(Request[Backlog]):
    """Starts any building of indexes that is due, and says how much is left."""

    needs_store = True


class Census(Request[Counted]):
    """What a collection holds of some objects, or of all but those."""

    needs_store = True
    feature: str
    version: str
    objects: list[int]
    all_others: bool = False
