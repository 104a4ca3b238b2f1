"""What a check of the library found."""

from msgspec import Struct


class Problem(Struct):
    subject: str
    fault: str
    repaired: bool


class Findings(Struct):
    problems: list[Problem]
