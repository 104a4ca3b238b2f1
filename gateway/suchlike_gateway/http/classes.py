"""The routes of generative classes."""

from litestar.types import ControllerRouterHandler

ROUTES: list[ControllerRouterHandler] = []
