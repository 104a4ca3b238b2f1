"""The routes that check and rebuild the library."""

from litestar.types import ControllerRouterHandler

ROUTES: list[ControllerRouterHandler] = []
