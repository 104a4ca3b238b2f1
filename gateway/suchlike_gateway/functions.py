"""The gateway on AWS Lambda: `api` behind a function URL, and `ingest` on a schedule."""

import asyncio
import secrets
from functools import cache
from typing import Any

from suchlike.transports.function import function_settings
from suchlike_gateway.gateway import Gateway

STEP_SHARE = 0.3
"""Of the function's time, jobs start in this much. The rest is for their last parts."""
CLOSING_SECONDS = 20


def api(event: dict[str, Any], context: Any) -> dict[str, Any]:
    reply: dict[str, Any] = _adapter()(event, context)
    return reply


def ingest(event: object, context: Any) -> None:
    seconds = context.get_remaining_time_in_millis() / 1000
    step = _gateway().pipeline.step(STEP_SHARE * seconds)
    asyncio.get_event_loop().run_until_complete(asyncio.wait_for(step, seconds - CLOSING_SECONDS))


@cache
def _gateway() -> Gateway:
    """Kept between calls, with the one event loop to which its connections belong."""
    asyncio.set_event_loop(asyncio.new_event_loop())
    gateway = Gateway(function_settings("token", "database_url", "blob_url", "service_urls"))
    gateway.pipeline.scheduled = True
    return gateway


@cache
def _adapter() -> Any:
    from mangum import Mangum

    from suchlike.serving import guarded
    from suchlike_gateway.http import create_app

    gateway = _gateway()
    app = create_app(gateway, owner_key=secrets.token_urlsafe())
    guard: Any = guarded(app, [str(gateway.settings.token)], page=True)
    return Mangum(guard, lifespan="off")
