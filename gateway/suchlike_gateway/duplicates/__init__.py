"""Groups of copies."""

from collections.abc import Sequence

from suchlike.api.duplicates import Duplicates
from suchlike_gateway.parts import Parts


async def find(parts: Parts, media_types: Sequence[str], wait: float | None) -> Duplicates:
    raise NotImplementedError
