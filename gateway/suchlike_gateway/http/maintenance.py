"""The routes that check and rebuild the library."""

from litestar import post

from suchlike.api.maintenance import Findings
from suchlike_gateway.gateway import Gateway


@post("/v1/check", status_code=200)
async def check(gateway: Gateway, repair: bool = False) -> Findings:
    """Verifies all that the library stores. A repair from an original is left `pending`."""
    return await gateway.check(repair)


@post("/v1/rebuild", status_code=204)
async def rebuild(gateway: Gateway) -> None:
    """Empties the collections, and refills them from the feature files."""
    await gateway.rebuild()


ROUTES = [check, rebuild]
