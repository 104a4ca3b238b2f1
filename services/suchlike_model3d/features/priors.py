"""Vectors learnt from the generated sample models, by `python -m suchlike_model3d.make_priors`."""

from functools import cache
from pathlib import Path

from suchlike.vectors import Array

PATH = Path(__file__).with_name("priors.safetensors")


@cache
def prior(name: str) -> Array:
    from safetensors.numpy import load_file

    return load_file(PATH)[name]
