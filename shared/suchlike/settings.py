"""Settings, from `SUCHLIKE_*` variables over a TOML file. None is needed."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

import msgspec
import platformdirs

from suchlike.errors import BadRequest

PREFIX = "SUCHLIKE_"
TABLES = ("service_urls", "weights")
"""Settings that a variable gives as `key=value,key=value`."""
CHOICES = ("log_level", "log_format")
"""Settings that are one of a few words, in any case."""


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    library: Path = platformdirs.user_data_path("suchlike", appauthor=False)
    models: Path | None = None
    """A folder with one subfolder per model, used in place of downloading."""
    url: str | None = None
    token: str | None = None
    service_token: str | None = None
    """For calls from the gateway to services over HTTP, in place of `token`."""
    nats_url: str | None = None
    service_urls: dict[str, str] = {}
    qdrant_url: str | None = None
    qdrant_api_key: str | None = None
    database_url: str | None = None
    blob_url: str | None = None
    services: list[str] = []
    """The services in use. Empty means all that are installed."""
    workers: Annotated[int, msgspec.Meta(ge=1)] | None = None
    deadline: Annotated[float, msgspec.Meta(gt=0)] = 60.0
    """Seconds that a query waits for a service."""
    patience: Annotated[float, msgspec.Meta(gt=0)] = 180.0
    """Seconds that a worker may show no progress before it is replaced."""
    weights: dict[str, Annotated[float, msgspec.Meta(ge=0, le=1e6)]] = {}
    """Changes to the default mixes, keyed `TERM.CATEGORY`."""
    log_level: Literal["debug", "info", "warning", "error"] = "warning"
    log_format: Literal["text", "json"] = "text"
    serverless: bool = False
    """Nothing runs after a reply, and large bodies go through the blob store."""
    part_seconds: Annotated[float, msgspec.Meta(gt=0)] | None = None
    """A service hands a long file back after working on it this long."""

    @classmethod
    def load(cls, **overrides: object) -> Self:
        values = _from_file() | _from_environment(cls.__struct_fields__)
        values |= {name: value for name, value in overrides.items() if value is not None}
        for name in values.keys() & CHOICES:
            values[name] = str(values[name]).lower()
            if values[name] not in (choices := get_args(cls.__annotations__[name])):
                raise BadRequest(f"Set {name} to one of: {', '.join(choices)}.")
        try:
            return msgspec.convert(values, cls, strict=False, dec_hook=_path)
        except msgspec.ValidationError as error:
            fault, _, place = str(error).partition(" - at `$.")
            setting = f"The setting {place.rstrip('`')}" if place else "A setting"
            raise BadRequest(f"{setting} is wrong: {fault}.") from None

    @property
    def worker_count(self) -> int:
        return self.workers or os.process_cpu_count() or 1

    @property
    def remote_services(self) -> bool:
        return bool(self.nats_url or self.service_urls)

    def create_library(self) -> None:
        """Private to the user, since it holds previews of their files."""
        self.library.mkdir(mode=0o700, parents=True, exist_ok=True)

    def environment(self) -> dict[str, str]:
        """The variables from which a child process loads these same settings."""
        variables = {}
        for name, value in msgspec.structs.asdict(self).items():
            if isinstance(value, dict):
                value = [f"{key}={entry}" for key, entry in value.items()]
            text = ",".join(value) if isinstance(value, list) else str(value)
            variables[PREFIX + name.upper()] = "" if value is None else text
        return variables


def _path(_: type, value: str | Path) -> Path:
    return Path(value).expanduser().absolute()


def _from_file() -> dict[str, Any]:
    named = os.environ.get(PREFIX + "CONFIG")
    default = platformdirs.user_config_path("suchlike", appauthor=False) / "config.toml"
    if not named and not default.exists():
        return {}
    path = Path(named or default)
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise BadRequest(f"Cannot read the settings in {path}: {error}") from None
    for name in TABLES:
        if isinstance(values.get(name), dict):
            values[name] = _dotted(values[name])
    return values


def _dotted(table: dict[str, Any]) -> dict[str, Any]:
    """TOML reads `image.edge = 2` as a table within a table."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": entry for inner, entry in value.items()}
        else:
            flat[key] = value
    return flat


def _from_environment(names: tuple[str, ...]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name in names:
        if not (text := os.environ.get(PREFIX + name.upper())):
            continue
        items = [item.strip() for item in text.split(",") if item.strip()]
        if name in TABLES:
            if not all("=" in item for item in items):
                raise BadRequest(f"{PREFIX}{name.upper()} must read key=value,key=value.")
            values[name] = dict(item.split("=", 1) for item in items)
        else:
            values[name] = items if name == "services" else text
    return values
