"""The trained arrays that ship."""

from functools import cache
from pathlib import Path

import numpy as np

from suchlike.vectors import Array

SHIPPED = Path(__file__).with_name("trained")


@cache
def shipped(name: str) -> dict[str, Array]:
    """Written by `python -m suchlike_image.training`."""
    with np.load(SHIPPED / f"{name}.npz") as arrays:
        return {part: values.astype(np.float32) for part, values in arrays.items()}
