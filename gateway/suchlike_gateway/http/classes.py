"""The routes of generative classes."""

from litestar import Response, delete, get, put

from suchlike.api.classes import MAX_CLASS_BYTES, ClassInfo, NewClass
from suchlike_gateway import classes
from suchlike_gateway.gateway import Gateway


@get("/v1/classes")
async def list_classes(gateway: Gateway) -> list[ClassInfo]:
    """The kinds of 3D model that a `class` term can ask for."""
    return await gateway.classes()


@put("/v1/classes/{name:str}", request_max_body_size=MAX_CLASS_BYTES)
async def add_class(gateway: Gateway, name: str, data: NewClass) -> ClassInfo:
    """Trains a class on meshes, in place of any of that name, and tags its members."""
    return await gateway.add_class(name, data)


@delete("/v1/classes/{name:str}")
async def remove_class(gateway: Gateway, name: str) -> None:
    """Removes a class, and the tags that it gave."""
    await gateway.remove_class(name)


@get("/v1/classes/{name:str}/thumbnail", media_type="image/jpeg")
async def class_thumbnail(gateway: Gateway, name: str) -> Response[bytes]:
    """A JPEG of the class's first sample."""
    return Response(await classes.thumbnail(gateway.parts, name), media_type="image/jpeg")


ROUTES = [list_classes, add_class, remove_class, class_thumbnail]
