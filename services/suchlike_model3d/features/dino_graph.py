"""DINOv2's published weights to an ONNX graph that takes any subset of a picture's patches."""

from pathlib import Path

import cv2
import numpy as np

from suchlike_image.features.models import Weights
from suchlike_image.features.transformer import Affine, Graph, Layer

HEADS, LAYERS = 6, 12
TRAINED_GRID = 37


def write_graph(source: Path, target: Path, grid: int) -> None:
    """For pictures of `grid` x `grid` patches. Gives the class token, then one for each patch."""
    weights, graph = Weights(source), Graph(HEADS, tanh_gelu=False)
    positions = weights["embeddings.position_embeddings"][0]
    planes = positions[1:].T.reshape(-1, TRAINED_GRID, TRAINED_GRID)
    resized = [cv2.resize(plane, (grid, grid), interpolation=cv2.INTER_CUBIC) for plane in planes]
    places = np.stack(resized, axis=2).reshape(grid * grid, -1)
    projection = Affine.named(weights, "embeddings.patch_embeddings.projection")

    x = graph.input("patches", np.float32, ["count", projection.weight[0].size])
    chosen = graph.op("Gather", places, graph.input("places", np.int64, ["count"]))
    x = graph.op("Add", graph.linear(x, projection, exact=True), chosen)
    x = graph.op("Concat", weights["embeddings.cls_token"][0] + positions[:1], x, axis=0)
    for number in range(LAYERS):
        x = graph.layer(x, _layer(weights, f"encoder.layer.{number}"))
    graph.save(graph.norm(x, Affine.named(weights, "layernorm")), target)


def _layer(weights: Weights, prefix: str) -> Layer:
    def part(name: str) -> Affine:
        return Affine.named(weights, f"{prefix}.{name}")

    query, key, value = (part(f"attention.attention.{name}") for name in ("query", "key", "value"))
    output = part("attention.output.dense").scaled(weights[f"{prefix}.layer_scale1.lambda1"])
    contract = part("mlp.fc2").scaled(weights[f"{prefix}.layer_scale2.lambda1"])
    return Layer(part("norm1"), query, key, value, output, part("norm2"), part("mlp.fc1"), contract)
