"""Finds the service whose medium a file is. The name only decides who is asked first."""

import os
from collections.abc import Mapping, Sequence

from suchlike.errors import Crashed, Unavailable
from suchlike.messages import Identify, Manifest
from suchlike.transports import Transport


def claimants(name: str, manifests: Mapping[str, Manifest]) -> list[str]:
    suffix = os.path.splitext(name)[1].lower()
    return [service for service, manifest in manifests.items() if suffix in manifest.suffixes]


async def identify(
    transport: Transport,
    services: Sequence[str],
    manifests: Mapping[str, Manifest],
    request: Identify,
) -> tuple[str | None, list[bytes]]:
    """The media type and the file's companions.

    A file that no service recognises goes by its name, so that reading it gives the reason.
    """
    likely, silent = claimants(request.media.name, manifests), None
    for service in dict.fromkeys([*likely, *services]):
        try:
            reply = await transport.call(service, request)
        except Crashed:
            if service in likely:
                return service, []
        except Unavailable as error:
            silent = silent or error
        else:
            if reply.recognised:
                return service, reply.companions
    if silent:
        raise silent
    return next(iter(likely), None), []
