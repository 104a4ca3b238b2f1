"""The routes of a browser's sign-in."""

from litestar.types import ControllerRouterHandler

ROUTES: list[ControllerRouterHandler] = []
