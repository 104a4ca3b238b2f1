"""What the gateway and the services say to each other."""

from suchlike.messages.base import *  # noqa: F403
from suchlike.messages.verbs import *  # noqa: F403
from suchlike.messages.wire import *  # noqa: F403
