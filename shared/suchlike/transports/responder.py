"""The service's end of a network transport: it hands requests to local workers."""

import msgspec

from suchlike.errors import BadRequest, SuchlikeError
from suchlike.messages import REMOTE_VERBS, GetManifest, Wake, encode, encode_error
from suchlike.transports import Transport
from suchlike.transports.parcels import Parcels


class _Heading(msgspec.Struct):
    """Only the worker needs the rest of a request, with its arrays."""

    type: str


class Responder:
    def __init__(self, workers: Transport, service: str, stateless_only: bool) -> None:
        self._workers, self.service = workers, service
        self._parcels = Parcels(workers.settings)
        self.kinds = [kind for kind in REMOTE_VERBS if not (stateless_only and kind.needs_store)]
        self._by_verb = {kind.verb(): kind for kind in self.kinds}
        self._manifest: bytes | None = None

    async def manifest(self) -> bytes:
        """Kept, so that a busy service still shows that it is up."""
        if self._manifest is None:
            self._manifest = encode(await self._workers.call(self.service, Wake()))
        return self._manifest

    async def answer(self, parcel: bytes, limit: int) -> bytes:
        """The reply or the error, as a parcel of at most `limit` bytes."""
        try:
            reply = await self._reply(await self._parcels.unwrap(parcel))
            return await self._parcels.wrap(reply, limit)
        except msgspec.DecodeError as error:
            return encode_error(BadRequest(f"That is not a request: {error}"))
        except SuchlikeError as error:
            return encode_error(error)

    async def _reply(self, wire: bytes) -> bytes:
        verb = msgspec.msgpack.decode(wire, type=_Heading).type
        if not (kind := self._by_verb.get(verb)):
            raise BadRequest(f"This {self.service} process does not take {verb[:40]}.")
        if issubclass(kind, GetManifest):
            return await self.manifest()
        return await self._workers.exchange(self.service, kind, wire)
