"""Follows a request through the processes: its id, its log lines, and the time of each feature."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

import msgspec

from suchlike.settings import Settings

REPEATING_LOGGERS = ("httpx", "uvicorn")
"""At the `info` level they say what our own lines do, without the request's id."""

request_id = ContextVar("request_id", default="")
_spent: ContextVar[dict[str, float] | None] = ContextVar("spent", default=None)


@contextmanager
def accounting() -> Iterator[dict[str, float]]:
    """The seconds that each feature takes within the block."""
    spent: dict[str, float] = {}
    token = _spent.set(spent)
    try:
        yield spent
    finally:
        _spent.reset(token)


@contextmanager
def spending(feature: str) -> Iterator[None]:
    started = time.perf_counter()
    try:
        yield
    finally:
        if (spent := _spent.get()) is not None:
            spent[feature] = spent.get(feature, 0) + time.perf_counter() - started


def log_event(log: logging.Logger, event: str, **fields: object) -> None:
    log.info("%s %s", event, fields, extra={"fields": {"message": event, **fields}})


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    as_text = logging.Formatter("%(levelname)s: %(message)s")
    handler.setFormatter(_JsonLines() if settings.log_format == "json" else as_text)
    logging.basicConfig(level=settings.log_level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(settings.log_format == "json")
    for name in REPEATING_LOGGERS:
        logging.getLogger(name).setLevel(max(logging.WARNING, logging.root.level))


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "request_id": request_id.get(),
            "message": _encodable(record.getMessage()),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["exception"] = _encodable(self.formatException(record.exc_info))
        return msgspec.json.encode(line).decode()


def _encodable(text: str) -> str:
    """File names need not be valid Unicode."""
    return text.encode(errors="backslashreplace").decode()
