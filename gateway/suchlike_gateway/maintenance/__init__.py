"""Checking, repairing and rebuilding a library."""

from suchlike.api.maintenance import Findings
from suchlike_gateway.ingest.pipeline import Pipeline
from suchlike_gateway.parts import Parts


async def check(parts: Parts, pipeline: Pipeline, repair: bool) -> Findings:
    raise NotImplementedError


async def rebuild(parts: Parts, pipeline: Pipeline) -> None:
    raise NotImplementedError
