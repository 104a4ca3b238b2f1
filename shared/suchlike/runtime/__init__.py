"""The one runtime, which answers every verb for any service declaration."""

from typing import cast

from suchlike import messages
from suchlike.runtime import (
    classes,
    duplicates,
    extraction,
    indexing,
    maintenance,
    matching,
    queries,
)
from suchlike.runtime.context import Context, Handlers

HANDLERS: Handlers = {
    messages.GetManifest: queries.manifest,
    messages.Wake: queries.manifest,
    messages.Describe: queries.describe,
    messages.Identify: extraction.identify,
    messages.IdentifyTerm: extraction.identify,
    messages.Prepare: extraction.prepare,
    messages.Extract: extraction.extract,
    messages.Train: extraction.train,
    messages.CutExcerpt: extraction.excerpt,
    messages.WriteSamples: extraction.samples,
    messages.Store: indexing.store,
    messages.Forget: indexing.forget,
    messages.Match: matching.match,
    **classes.HANDLERS,
    **duplicates.HANDLERS,
    **maintenance.HANDLERS,
}


class Runtime(Context):
    def handle[R: messages.Reply](self, request: messages.Request[R]) -> R:
        return cast(R, HANDLERS[type(request)](self, request))
