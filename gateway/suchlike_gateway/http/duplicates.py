"""The routes of duplicates."""

from litestar.types import ControllerRouterHandler

ROUTES: list[ControllerRouterHandler] = []
