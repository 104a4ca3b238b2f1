"""The Python client of a gateway, in a blocking and an asynchronous form."""

import functools
import re
import weakref
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any, Concatenate, Literal, Self, Unpack
from urllib.parse import quote

import httpx
import msgspec
from anyio.from_thread import start_blocking_portal

from suchlike import api
from suchlike.api.classes import ClassInfo, NewClass
from suchlike.api.duplicates import Duplicates
from suchlike.api.maintenance import Findings
from suchlike.api.stream import MAX_MESSAGE_BYTES, Asked, Told
from suchlike.asking import Asking, SearchOptions
from suchlike.errors import BadRequest, Disconnected, TooLarge, error_for
from suchlike.library import Library
from suchlike.settings import Settings
from suchlike.staging import Staging
from suchlike.streaming import Channel, Stream
from suchlike.user_files import PathLike, absolute, self_contained, shown

DEFAULT_URL = "http://127.0.0.1:4567"
CONNECT_SECONDS = 10


class AsyncClient(Library):
    """Without arguments it uses `SUCHLIKE_URL` and `SUCHLIKE_TOKEN`. Raises `suchlike.errors`."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        settings = Settings.load(url=url, token=token)
        self.url = settings.url or DEFAULT_URL
        if not re.fullmatch(r"https?://(\[[^]]+]|[^:/\s]+)(:[0-9]{1,5})?(/\S*)?", self.url):
            raise BadRequest(f"{self.url} is no address. Write it like {DEFAULT_URL}.")
        secure = self.url.startswith("https:")
        self._credentials = {"authorization": f"Bearer {settings.token}"} if settings.token else {}
        self._http = httpx.AsyncClient(
            base_url=self.url,
            headers=self._credentials,
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            # Plain HTTP needs no certificates, which are slow to load, and a proxy would read it.
            verify=secure,
            trust_env=secure,
            auth=Staging(self.url),
            follow_redirects=True,  # To a bucket, from a cloud function. The token stays behind.
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: Any) -> None:
        await self.close()

    async def close(self) -> None:
        await self._http.aclose()

    async def run(self, query: api.Query) -> api.SearchReply:
        return _parsed(await self._send("POST", "/v1/search", query), api.SearchReply)

    @asynccontextmanager
    async def converse(self) -> AsyncIterator[Channel]:
        from websockets.asyncio.client import connect
        from websockets.exceptions import WebSocketException

        @contextmanager
        def connected() -> Iterator[None]:
            try:
                yield
            except (WebSocketException, OSError) as error:
                raise Disconnected(f"No answer from {self.url}: {error}") from error

        async def send(message: Asked) -> None:
            if len(text := msgspec.json.encode(message)) > MAX_MESSAGE_BYTES:
                raise TooLarge(f"A streamed query may have {MAX_MESSAGE_BYTES >> 20} MiB.")
            with connected():
                await socket.send(text, text=True)

        async def receive() -> Told:
            with connected():
                message: Told = msgspec.json.decode(await socket.recv(), type=Told)
            return message

        address = "ws" + self.url.rstrip("/").removeprefix("http") + "/v1/stream"
        proxy: Literal[True] | None = self._http.trust_env or None
        try:
            with connected():
                socket = await connect(
                    address, additional_headers=self._credentials, max_size=None, proxy=proxy
                )
        except Disconnected:
            await self.categories()  # A handshake is refused without the cause, unlike this.
            raise
        async with socket:
            yield Channel(send, receive)

    async def import_table(
        self, content: bytes, folder: Path | None, encoding: str
    ) -> api.Imported:
        params = {"encoding": encoding} | ({"folder": folder.as_uri()} if folder else {})
        reply = await self.request("POST", "/v1/metadata", content=content, params=params)
        return _parsed(reply, api.Imported)

    async def object_by_id(self, id: str) -> api.ObjectDetails:
        return _parsed(await self.request("GET", _object_route(id)), api.ObjectDetails)

    async def id_at(self, path: Path) -> str:
        reply = await self.request("GET", "/v1/paths", params={"uri": path.as_uri()})
        return _parsed(reply, dict[str, str])["id"]

    async def objects(
        self,
        *,
        limit: int = 100,
        after: str | None = None,
        media_types: Sequence[str] = (),
        where: Sequence[str] = (),
        order: api.Order = "oldest",
    ) -> api.ObjectPage:
        params = {
            "limit": limit,
            "after": after or [],
            "media_type": media_types,
            "where": where,
            "order": order,
        }
        return _parsed(await self.request("GET", "/v1/objects", params=params), api.ObjectPage)

    async def thumbnail(self, id: str, segment: int | None = None) -> bytes:
        params = {} if segment is None else {"segment": segment}
        return await self.request("GET", _object_route(id) + "/thumbnail", params=params)

    async def upload(self, file: PathLike) -> api.Upload:
        """Stores a copy of the file in the library."""
        path = Path(file)
        with path.open("rb") as content:
            files = {"file": (shown(path.name), self_contained(path) or content)}
            return _parsed(await self.request("POST", "/v1/objects", files=files), api.Upload)

    async def index(
        self, *paths: PathLike, profile: api.Profile = "standard", categories: Sequence[str] = ()
    ) -> None:
        await self._send(
            "POST", "/v1/sources", api.IndexRequest(_uris(paths), profile, list(categories))
        )

    async def forget(self, *paths: PathLike) -> None:
        await self._send("POST", "/v1/paths/forget", api.Paths(_uris(paths)))

    async def train(self, category: str) -> None:
        await self.request("POST", f"/v1/categories/{quote(category, safe='')}/train")

    async def delete(self, id: str) -> None:
        await self.request("DELETE", _object_route(id))

    async def annotate(self, id: str, change: api.Annotation) -> api.ObjectDetails:
        return _parsed(await self._send("PATCH", _object_route(id), change), api.ObjectDetails)

    async def tags(self) -> list[api.TagCount]:
        return _parsed(await self.request("GET", "/v1/tags"), list[api.TagCount])

    async def classes(self) -> list[ClassInfo]:
        return _parsed(await self.request("GET", "/v1/classes"), list[ClassInfo])

    async def add_class(self, name: str, new: NewClass) -> ClassInfo:
        return _parsed(await self._send("PUT", _class_route(name), new), ClassInfo)

    async def remove_class(self, name: str) -> None:
        await self.request("DELETE", _class_route(name))

    async def duplicates(
        self, media_types: Sequence[str] = (), wait: float | None = None
    ) -> Duplicates:
        params = {"media_type": media_types, "wait": [] if wait is None else wait}
        return _parsed(await self.request("GET", "/v1/duplicates", params=params), Duplicates)

    async def check(self, repair: bool = False) -> Findings:
        return _parsed(await self.request("POST", "/v1/check", params={"repair": repair}), Findings)

    async def rebuild(self) -> None:
        await self.request("POST", "/v1/rebuild")

    async def status(self) -> api.Status:
        return _parsed(await self.request("GET", "/v1/status"), api.Status)

    async def categories(self) -> list[api.CategoryInfo]:
        return _parsed(await self.request("GET", "/v1/categories"), list[api.CategoryInfo])

    async def request(self, /, method: str, route: str, **options: Any) -> bytes:
        """The body of any route's reply. The options are httpx's."""
        try:
            response = await self._http.request(method, route, **options)
        except httpx.HTTPError as error:
            raise Disconnected(f"No answer from {self.url}: {str(error) or repr(error)}") from error
        if response.is_success:
            return response.content
        is_problem = response.headers.get("content-type", "").startswith("application/problem+json")
        detail = response.json().get("detail") if is_problem else None
        raise error_for(response.status_code, detail or f"{self.url}: {response.reason_phrase}")

    async def _send(self, method: str, route: str, body: msgspec.Struct) -> bytes:
        content, headers = msgspec.json.encode(body), {"content-type": "application/json"}
        return await self.request(method, route, content=content, headers=headers)


def _parsed[T](body: bytes, kind: type[T]) -> T:
    return msgspec.json.decode(body, type=kind)


def _uris(paths: Sequence[PathLike]) -> list[str]:
    return [absolute(path).as_uri() for path in paths]


def _object_route(id: str) -> str:
    return f"/v1/objects/{quote(id, safe='')}"


def _class_route(name: str) -> str:
    return f"/v1/classes/{quote(name, safe='')}"


def _blocking[**P, T](
    method: Callable[Concatenate[AsyncClient, P], Awaitable[T]],
) -> Callable[Concatenate[Client, P], T]:
    def call(self: Client, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._portal.call(lambda: method(self._client, *args, **kwargs))

    return functools.update_wrapper(call, method)


class Client:
    """`AsyncClient` on a thread of its own, so that it also works inside a notebook."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self._client, stack = AsyncClient(url, token), ExitStack()
        self._portal = stack.enter_context(start_blocking_portal())
        # After Ctrl-C a call is still running there, which the portal would wait for.
        stack.callback(self._portal.call, self._portal.stop, True)
        stack.callback(self._portal.call, self._client.close)
        # Left open, the thread would hang the interpreter's exit.
        self._close = weakref.finalize(self, stack.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    def close(self) -> None:
        self._close()

    @contextmanager
    def stream(self, query: Asking = None, **options: Unpack[SearchOptions]) -> Iterator[Stream]:
        opening = self._client.stream(query, **options)
        with self._portal.wrap_async_context_manager(opening) as opened:
            yield Stream(self._portal, opened)

    search = _blocking(AsyncClient.search)
    object = _blocking(AsyncClient.object)
    objects = _blocking(AsyncClient.objects)
    thumbnail = _blocking(AsyncClient.thumbnail)
    upload = _blocking(AsyncClient.upload)
    index = _blocking(AsyncClient.index)
    train = _blocking(AsyncClient.train)
    delete = _blocking(AsyncClient.delete)
    forget = _blocking(AsyncClient.forget)
    tag = _blocking(AsyncClient.tag)
    import_metadata = _blocking(AsyncClient.import_metadata)
    tags = _blocking(AsyncClient.tags)
    classes = _blocking(AsyncClient.classes)
    add_class = _blocking(AsyncClient.add_class)
    remove_class = _blocking(AsyncClient.remove_class)
    duplicates = _blocking(AsyncClient.duplicates)
    check = _blocking(AsyncClient.check)
    rebuild = _blocking(AsyncClient.rebuild)
    status = _blocking(AsyncClient.status)
    categories = _blocking(AsyncClient.categories)
    request = _blocking(AsyncClient.request)
