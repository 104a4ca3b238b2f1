"""The routes of metrics and readiness."""

from litestar.types import ControllerRouterHandler, Middleware

MIDDLEWARE: list[Middleware] = []
ROUTES: list[ControllerRouterHandler] = []
