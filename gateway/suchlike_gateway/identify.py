"""Finds the service whose medium a file is. The name only decides who is asked first."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from suchlike.errors import Crashed, Unavailable
from suchlike.messages import Identify, Manifest
from suchlike.transports import Transport


@dataclass
class Identifier:
    transport: Transport
    services: Sequence[str]
    manifests: Mapping[str, Manifest]
    silent: dict[str, str] = field(default_factory=dict)
    """Services that did not answer, with the reasons. They are not waited for again."""

    def claimants(self, name: str) -> list[str]:
        suffix = os.path.splitext(name)[1].lower()
        return [service for service, one in self.manifests.items() if suffix in one.suffixes]

    async def identify(self, request: Identify) -> tuple[str | None, list[bytes]]:
        """The media type and the file's companions.

        A file that no service recognises goes by its name, so that reading it gives the reason.
        """
        likely = self.claimants(request.media.name)
        for service in dict.fromkeys([*likely, *self.services]):
            if service in self.silent:
                continue
            try:
                reply = await self.transport.call_twice_if_crashed(service, request)
                if reply.recognised:
                    return service, reply.companions
            except Crashed:
                if service in likely:
                    return service, []
            except Unavailable as error:
                self.silent[service] = str(error)
        if self.silent:
            raise Unavailable(" ".join(sorted(set(self.silent.values()))))
        return next(iter(likely), None), []
