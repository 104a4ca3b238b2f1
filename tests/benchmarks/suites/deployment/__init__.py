"""Deployment

Everything runs on one machine, on loopback, with no Docker engine. NATS, PostgreSQL, the S3
server (SeaweedFS) and Lambda's runtime are real. Qdrant's server and Lambda's API are stand-ins.
"""

from tests.benchmarks.suites.deployment.images import containers, functions
from tests.benchmarks.suites.deployment.load import faults, overhead
from tests.benchmarks.suites.deployment.workers import hop, scaling

PARTS = [containers, functions, scaling, hop, overhead, faults]
