"""The route of duplicates."""

from typing import Annotated

from litestar import get
from litestar.params import Parameter

from suchlike.api.duplicates import Duplicates
from suchlike_gateway.gateway import Gateway

LONGEST_WAIT = 86_400


@get("/v1/duplicates")
async def duplicates(
    gateway: Gateway,
    media_type: list[str] | None = None,
    wait: Annotated[float | None, Parameter(ge=0, le=LONGEST_WAIT)] = None,
) -> Duplicates:
    """Groups of copies, each with its best first. New objects are compared before it answers.

    With `wait`, it answers after about that many seconds, and `pending` says how many are left.
    """
    return await gateway.duplicates(media_type or (), wait)


ROUTES = [duplicates]
