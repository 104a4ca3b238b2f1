"""The public API's queries and replies. Times are in seconds."""

from suchlike.api.objects import *  # noqa: F403
from suchlike.api.queries import *  # noqa: F403
from suchlike.api.status import *  # noqa: F403
