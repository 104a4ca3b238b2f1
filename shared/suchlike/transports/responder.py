"""The service's end of a network transport: it hands requests to local workers."""

import msgspec

from suchlike.errors import BadRequest, SuchlikeError
from suchlike.messages import REMOTE_VERBS, GetManifest, Wake, decode_request, encode, encode_error
from suchlike.transports import Transport


class Responder:
    def __init__(self, workers: Transport, service: str, stateless_only: bool) -> None:
        self._workers, self.service = workers, service
        self.kinds = [kind for kind in REMOTE_VERBS if not (stateless_only and kind.needs_store)]
        self._manifest: bytes | None = None

    async def manifest(self) -> bytes:
        """Kept, so that a busy service still shows that it is up."""
        if self._manifest is None:
            self._manifest = encode(await self._workers.call(self.service, Wake()))
        return self._manifest

    async def answer(self, wire: bytes) -> bytes:
        try:
            kind = type(decode_request(wire))
            if kind not in self.kinds:
                raise BadRequest(f"This {self.service} process does not take {kind.verb()}.")
            if issubclass(kind, GetManifest):
                return await self.manifest()
            return await self._workers.exchange(self.service, kind, wire)
        except msgspec.DecodeError as error:
            return encode_error(BadRequest(f"That is not a request: {error}"))
        except SuchlikeError as error:
            return encode_error(error)
