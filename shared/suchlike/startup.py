"""Settings for our own processes, most of whose short lives go on imports."""

import atexit
import gc
import os

ALLOCATIONS_PER_COLLECTION = 50_000


def start_lean() -> None:
    """Call before the heavy imports."""
    # Our matrices are small and our processes fill the cores, so BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make no garbage, and an exit need not look for any.
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    atexit.register(gc.freeze)
