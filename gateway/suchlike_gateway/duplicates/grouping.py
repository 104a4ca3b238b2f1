"""From compared pairs to groups.

Being a copy is not transitive: each frame of a slow time-lapse may pass for the next. So a group
is a keeper and the objects that were each compared with that keeper, and lack nothing that it has.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from suchlike.messages.duplicates import LOSSES

Pair = tuple[int, int]


@dataclass
class Copies:
    flaws: dict[int, dict[int, frozenset[str]]] = field(default_factory=dict)
    """`flaws[a][b]` is how b falls short of its copy a. Each pair is there both ways round."""
    quality: dict[int, float] = field(default_factory=dict)

    def among(self, numbers: Mapping[int, object]) -> Copies:
        kept = {
            number: {copy: flaws for copy, flaws in theirs.items() if copy in numbers}
            for number, theirs in self.flaws.items()
            if number in numbers
        }
        return Copies(kept, self.quality)

    def groups(self) -> list[list[int]]:
        """Each with the best first."""
        ranks = {number: self._rank(number) for number in self.flaws}
        groups, placed = [], set[int]()
        for keeper in sorted(ranks, key=ranks.__getitem__):
            if keeper in placed:
                continue
            group, captioned = [keeper], list[int]()
            for copy in sorted(self.flaws[keeper].keys() - placed, key=ranks.__getitem__):
                if self.flaws[copy][keeper] & LOSSES:
                    continue
                if self._is_captioned(keeper, copy):
                    # Two captions on one photo are two pictures, unless they are the same caption.
                    if not all(other in self.flaws[copy] for other in captioned[:1]):
                        continue
                    captioned.append(copy)
                group.append(copy)
            if len(group) > 1:
                groups.append(group)
                placed.update(group)
        return groups

    def questions(self, group: list[int]) -> Iterator[Pair]:
        """Pairs that would let the group grow, should they prove to be copies."""
        keeper, known = group[0], self.flaws[group[0]]
        near = {other for copy in group for other in self.flaws[copy]}
        yield from ((keeper, other) for other in near - known.keys() - {keeper})
        captioned = [copy for copy in known if self._is_captioned(keeper, copy)]
        first = next((copy for copy in group if copy in captioned), None)
        yield from ((first, copy) for copy in captioned if first and copy not in group)

    def _is_captioned(self, keeper: int, copy: int) -> bool:
        return "captioned" in self.flaws[keeper][copy]

    def _rank(self, number: int) -> tuple[bool, int, float, int]:
        flaws = {flaw for other in self.flaws[number] for flaw in self.flaws[other][number]}
        return bool(flaws & LOSSES), len(flaws), -self.quality[number], number
