"""The gateway's collaborators, which its jobs all work with."""

from dataclasses import dataclass

from suchlike.blobs import Blobs
from suchlike.settings import Settings
from suchlike.transports import Transport
from suchlike_gateway.catalogue import Catalogue
from suchlike_gateway.registry import Registry


@dataclass(frozen=True)
class Parts:
    settings: Settings
    catalogue: Catalogue
    blobs: Blobs
    transport: Transport
    registry: Registry
