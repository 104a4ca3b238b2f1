"""The small networks' weights, which `python -m suchlike_audio.training` makes."""

from functools import cache
from pathlib import Path

from safetensors.numpy import load_file

from suchlike.vectors import Array

Weights = dict[str, Array]
"""Training passes PyTorch tensors instead, so a network uses only what both kinds of array do."""


def weights_path(network: str) -> Path:
    return Path(__file__).with_name("trained") / f"{network}.safetensors"


@cache
def shipped(network: str) -> Weights:
    return load_file(weights_path(network))
