"""Suchlike's Python client, and the parts that the gateway and the services share."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from suchlike.client import AsyncClient, Client

__all__ = ["AsyncClient", "Client"]


def __getattr__(name: str) -> object:
    # Loaded on demand, so that workers do not pay for httpx.
    if name in __all__:
        from suchlike import client

        return getattr(client, name)
    raise AttributeError(name)
