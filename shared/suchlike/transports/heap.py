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


def trimmer() -> Callable[[], None]:
    """A function to call after each piece of work. It does nothing where there is no glibc."""
    worked = threading.Event()

    def trim_after_work(trim: Callable[[int], int]) -> None:
        while worked.wait():
            time.sleep(DELAY_SECONDS)
            worked.clear()
            trim(0)

    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        threading.Thread(target=trim_after_work, args=[trim], daemon=True).start()
    return worked.set
