"""The routes of the web page."""

from litestar import get
from litestar.response import Redirect


@get("/", include_in_schema=False)
async def home() -> Redirect:
    return Redirect("/v1/objects")


ROUTES = [home]
