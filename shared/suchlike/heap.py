"""Hands a worker's freed memory back to the system.

glibc does so by itself only for the top of its heap. Loading a model or compiled code leaves holes
further down, which can be as large as the model.
"""

import ctypes
import sys
import threading
import time
from collections.abc import Callable

DELAY_SECONDS = 2
"""A busy worker takes most of it again, which is to happen seldom."""


def trim() -> None:
    """Does nothing where there is no glibc."""
    if sys.platform == "linux" and (malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        malloc_trim(0)


def trimmer() -> Callable[[], None]:
    """A function to call after each piece of work."""
    worked = threading.Event()

    def trim_after_work() -> None:
        while worked.wait():
            time.sleep(DELAY_SECONDS)
            worked.clear()
            trim()

    threading.Thread(target=trim_after_work, daemon=True).start()
    return worked.set
