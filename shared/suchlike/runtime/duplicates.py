"""The verbs of finding copies."""

from suchlike.runtime.context import Handlers

HANDLERS: Handlers = {}
