"""The verbs of generative classes."""

from suchlike.runtime.context import Handlers

HANDLERS: Handlers = {}
