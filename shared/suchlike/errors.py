"""Errors whose text is meant for the user. They keep their type across every transport."""

import errno
from typing import ClassVar

SHORTAGES = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE)
"""System errors that are no fault of a file or a request."""


class SuchlikeError(Exception):
    status: ClassVar[int] = 500


class BadRequest(SuchlikeError):
    status = 400


class Unauthorized(SuchlikeError):
    status = 401


class Forbidden(SuchlikeError):
    status = 403


class NotFound(SuchlikeError):
    status = 404


class Outdated(SuchlikeError):
    """The request was planned on a manifest that the service has since changed."""

    status = 409


class TooLarge(SuchlikeError):
    status = 413


class Unreadable(SuchlikeError):
    """The file is at fault, so trying again will not help until it changes."""

    status = 422


class Crashed(SuchlikeError):
    """A worker died or hung during the request, and was replaced."""

    status = 502


class Unavailable(SuchlikeError):
    """A service, a store or a model is out of reach. The same request may work later."""

    status = 503


class Disconnected(Unavailable):
    """The client could not reach the gateway."""


def error_for(status: int, detail: str) -> SuchlikeError:
    kinds = {kind.status: kind for kind in SuchlikeError.__subclasses__()}
    return kinds.get(status, SuchlikeError)(detail)
