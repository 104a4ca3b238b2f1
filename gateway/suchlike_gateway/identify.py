"""Finds the service whose medium a file is. The name only decides who is asked first."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from suchlike.errors import Crashed, Unavailable
from suchlike.messages import Identified, Identify, Manifest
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
                if (reply := await self._ask(service, request)).recognised:
                    return service, reply.companions
            except Crashed:
                if service in likely:
                    return service, []
            except Unavailable as error:
                self.silent[service] = str(error)
        if self.silent:
            raise Unavailable(" ".join(sorted(set(self.silent.values()))))
        return next(iter(likely), None), []

    async def _ask(self, service: str, request: Identify) -> Identified:
        try:
            return await self.transport.call(service, request)
        except Crashed:
            # The worker may have been killed for another reason than this file.
            return await self.transport.call(service, request)
