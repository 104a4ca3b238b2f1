"""The verbs of checking a library."""

from suchlike.index import collection_name
from suchlike.messages.maintenance import Backlog, Census, Counted, Settle
from suchlike.runtime.context import Context, Handlers
from suchlike.store import Selection


def census(context: Context, request: Census) -> Counted:
    named = request.objects
    among = Selection(without_objects=named) if request.all_others else Selection(objects=named)
    return Counted(context.store.census(collection_name(request.feature, request.version), among))


def settle(context: Context, request: Settle) -> Backlog:
    return Backlog(context.store.unsettled())


HANDLERS: Handlers = {Census: census, Settle: settle}
