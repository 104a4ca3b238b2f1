"""What Prometheus reads. Services report their times with each reply, so only gateways have it."""

from prometheus_client import Counter, Gauge, Histogram, generate_latest

from suchlike.errors import SuchlikeError
from suchlike.messages import Reply
from suchlike_gateway.catalogue import jobs
from suchlike_gateway.catalogue.schema import Stage
from suchlike_gateway.parts import Parts

SECONDS = (0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 300, 900)

REQUESTS = Histogram(
    "suchlike_request_seconds", "HTTP requests", ["method", "route", "status"], buckets=SECONDS
)
STAGES = Histogram(
    "suchlike_stage_seconds",
    "Calls to services, with the wait for a worker",
    ["media_type", "stage", "status"],
    buckets=SECONDS,
)
FEATURES = Counter(
    "suchlike_feature_seconds", "Time within each feature", ["media_type", "stage", "feature"]
)
QUEUE = Gauge(
    "suchlike_queue_depth", "Objects that wait for extraction or are in it", ["media_type", "pass"]
)


def observe_call(service: str, verb: str, seconds: float, outcome: Reply | SuchlikeError) -> None:
    status, spent = (200, outcome.spent) if isinstance(outcome, Reply) else (outcome.status, {})
    STAGES.labels(service, verb, status).observe(seconds)
    for feature, its_seconds in spent.items():
        FEATURES.labels(service, verb, feature).inc(its_seconds)


async def exposition(parts: Parts) -> bytes:
    # The catalogue holds the backlog. JetStream is given only enough to keep the workers busy.
    backlog = await parts.catalogue.read(jobs.backlog)
    for name in parts.registry.names:
        for stage in (Stage.READ, Stage.RECOGNISE):
            QUEUE.labels(name, stage.name.lower()).set(backlog.get((name, stage), 0))
    return generate_latest()
