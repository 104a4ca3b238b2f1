"""The verbs of checking a library."""

from suchlike.runtime.context import Handlers

HANDLERS: Handlers = {}
