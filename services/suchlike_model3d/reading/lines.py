"""Lines of numbers, which is what all the plain-text formats consist of."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from suchlike.errors import Unreadable
from suchlike.vectors import Array
from suchlike_model3d.reading.formats import HEAD_BYTES

NO_DECIMAL_COMMAS = re.compile(
    rb"(?:^|[\r\n])(?:[-+ \t\d]*+\.\d|(?:[ \t]*+[-+.\deE]++[ \t]*+,){2})"
)
"""A row that starts with a decimal point among its numbers, or with two that end in commas."""


@dataclass(frozen=True)
class Lines:
    numbers: Array
    counts: Array
    """How many of the numbers each line has."""
    ends: Array
    """Where in the text each line ends."""

    @classmethod
    def scan(cls, text: bytes, keyword: bytes = b"") -> Lines:
        """The lines that start with the keyword, or else all that are not remarks."""
        from suchlike_model3d.reading.kernels import scan_lines

        return cls(*scan_lines(np.frombuffer(text, np.uint8), np.frombuffer(keyword, np.uint8)))

    @classmethod
    def of_table(cls, text: bytes) -> Lines:
        """Rows without a keyword, whose columns may also be parted by semicolons or commas."""
        separators = b";," if NO_DECIMAL_COMMAS.search(text[:HEAD_BYTES]) else b";"
        return cls.scan(text.translate(bytes.maketrans(separators, b" " * len(separators))))

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def starts(self) -> Array:
        starts: Array = np.cumsum(self.counts) - self.counts
        return starts

    def take(self, first: int, count: int) -> Lines:
        counts = self.counts[first : first + count]
        numbers = self.numbers[self.counts[:first].sum() :][: counts.sum()]
        return Lines(numbers, counts, self.ends[first : first + count])

    def columns(self, *columns: int) -> Array:
        if len(self) and self.counts.min() <= max(columns):
            raise Unreadable("A line has too few numbers: the file is damaged or cut short.")
        return np.column_stack([self.numbers[self.starts + column] for column in columns])

    def lists(self, column: int) -> tuple[Array, Array]:
        """The lists whose length stands in a column, joined, and those lengths."""
        from suchlike_model3d.reading.kernels import gather

        lengths = self.columns(column)[:, 0]
        if not np.all((lengths >= 0) & (lengths < self.counts - column)):
            raise Unreadable("A face has too few corners: the file is damaged or cut short.")
        lengths = lengths.astype(np.int64)
        return gather(self.numbers, self.starts + column + 1, lengths), lengths
