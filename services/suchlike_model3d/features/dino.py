"""DINOv2-small (Oquab and others, 2023), for grey renders on white."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from suchlike.vectors import Array
from suchlike_image.features.models import Model, open_session, patches

WIDTH = 384
PATCH = 14
SIDE = 140
WHITE = 250
MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


def _convert(source: Path, target: Path) -> None:
    from suchlike_model3d.features.dino_graph import write_graph

    write_graph(source / "model.safetensors", target / "encoder.onnx", SIDE // PATCH)


MODEL = Model("facebook/dinov2-small", ("model.safetensors",), 1, _convert)


def embed(grey: Array) -> Array:
    """A SIDE x SIDE render to (2, WIDTH): its class token and its mean patch token, of length 1.

    Patches of bare ground are left out, which halves the work.
    """
    rgb = np.dstack([grey] * 3)
    darkest = patches(rgb, PATCH).min(axis=1)
    places = np.flatnonzero(darkest <= max(WHITE - 1, darkest.min()))
    pixels = patches((rgb / np.float32(255) - MEAN) / DEVIATION, PATCH)
    tokens = _session().run(None, {"patches": pixels[places], "places": places})[0]
    pair = np.array([tokens[0], tokens[1:].mean(axis=0)])
    return np.asarray(pair / np.linalg.norm(pair, axis=1, keepdims=True))


@cache
def _session() -> Any:
    return open_session(MODEL.folder(download=False) / "encoder.onnx")
