"""One process owns a library at a time. Others find it by its address file and forward to it."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import filelock
import msgspec

from suchlike.errors import SuchlikeError
from suchlike.guard import is_loopback
from suchlike.library import Library
from suchlike.settings import Settings

if TYPE_CHECKING:
    from suchlike.client import AsyncClient
    from suchlike_gateway.gateway import Gateway

ADDRESS_FILE = "owner.json"
POLL_SECONDS = 0.05
KNOCK_SECONDS = 0.5
PROBE_SECONDS = 5
KNOCK_FILE = "owner.knock"
"""A command starts to listen only when another asks it to, since that takes half a second."""


class Address(msgspec.Struct):
    url: str
    key: str
    """Proves access to the library's folder, so its bearer may add sources."""
    public: bool
    """A server, not a command that will end by itself."""


@asynccontextmanager
async def connect(settings: Settings, searching: bool = False) -> AsyncIterator[Library]:
    """The library, whether or not another process has it open."""
    if settings.url:
        from suchlike.client import AsyncClient

        address = read_address(settings)
        own = await _reach(address) if address and _is_at(settings.url, address) else None
        async with own or AsyncClient(settings.url, settings.token) as client:
            yield client
        return
    lock = _lock(settings)
    while not _acquired(lock):
        if owner := await _reach(read_address(settings)):
            async with owner:
                yield owner
            return
        (settings.library / KNOCK_FILE).touch()
        await asyncio.sleep(POLL_SECONDS)
    async with _opened(settings, lock, searching) as gateway:
        done = asyncio.Event()
        answering = asyncio.create_task(_answer_others(gateway, done))
        try:
            yield gateway
            done.set()
            await answering
            await gateway.settle()
        finally:
            answering.cancel()
            await asyncio.gather(answering, return_exceptions=True)


@asynccontextmanager
async def own(settings: Settings) -> AsyncIterator[Gateway]:
    """The library in this process, once any other command has finished with it."""
    lock = _lock(settings)
    while not _acquired(lock):
        if (
            (address := read_address(settings))
            and address.public
            and (owner := await _reach(address))
        ):
            await owner.close()
            raise SuchlikeError(f"This library is already being served at {address.url}.")
        await asyncio.sleep(POLL_SECONDS)
    async with _opened(settings, lock) as gateway:
        yield gateway


@asynccontextmanager
async def published(gateway: Gateway, host: str, port: int, public: bool) -> AsyncIterator[str]:
    """Serves the API, and leaves its address for other commands."""
    from suchlike.serving import serving
    from suchlike_gateway.http import create_app

    settings, key = gateway.settings, secrets.token_urlsafe()
    tokens = [settings.token] if settings.token else []
    if tokens or not public:
        tokens.append(key)
    path = settings.library / ADDRESS_FILE
    async with serving(create_app(gateway, key), host, port, tokens, page=True) as url:
        with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(msgspec.json.encode(Address(url, key, public)))
        try:
            yield url
        finally:
            path.unlink(missing_ok=True)


def read_address(settings: Settings) -> Address | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((settings.library / ADDRESS_FILE).read_bytes(), type=Address)
    return None


def _is_at(url: str, address: Address) -> bool:
    with suppress(ValueError):  # The client says what is wrong with it.
        given = urlsplit(url)
        return is_loopback(given.hostname or "") and given.port == urlsplit(address.url).port
    return False


def _lock(settings: Settings) -> filelock.BaseFileLock:
    settings.create_library()
    return filelock.FileLock(settings.library / "owner.lock")


def _acquired(lock: filelock.BaseFileLock) -> bool:
    with suppress(filelock.Timeout):
        lock.acquire(blocking=False)
    return lock.is_locked


@asynccontextmanager
async def _opened(
    settings: Settings, lock: filelock.BaseFileLock, searching: bool = False
) -> AsyncIterator[Gateway]:
    async with AsyncExitStack() as stack:
        stack.callback(lock.release)
        for stale in (ADDRESS_FILE, KNOCK_FILE):
            (settings.library / stale).unlink(missing_ok=True)
        from suchlike.transports import open_transport

        transport = open_transport(settings)
        try:
            if searching:  # The worker then starts while the gateway is imported.
                await transport.expect_query()
            from suchlike_gateway.gateway import Gateway
            from suchlike_gateway.maintenance import notice_lost_collections

            gateway = Gateway(settings, transport)
        except BaseException:
            await transport.close()
            raise
        stack.push_async_callback(gateway.close)
        await notice_lost_collections(gateway.parts)
        yield gateway


async def _reach(address: Address | None) -> AsyncClient | None:
    """A client, unless the address is stale: by now its port may be another library's."""
    if address is None:
        return None
    from suchlike.client import AsyncClient

    client = AsyncClient(address.url, address.key)
    try:
        await client.request("GET", "/v1/owner", timeout=PROBE_SECONDS)
    except SuchlikeError:
        await client.close()
        return None
    return client


async def _answer_others(gateway: Gateway, done: asyncio.Event) -> None:
    while not done.is_set():
        with suppress(TimeoutError):
            await asyncio.wait_for(done.wait(), KNOCK_SECONDS)
        if not done.is_set() and (gateway.settings.library / KNOCK_FILE).exists():
            async with published(gateway, "127.0.0.1", 0, public=False):
                await done.wait()
