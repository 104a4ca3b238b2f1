"""SigLIP's published weights to two ONNX graphs, one for pictures and one for text."""

import shutil
from pathlib import Path

import numpy as np

from suchlike_image.features.models import Weights
from suchlike_image.features.transformer import Affine, Graph, Layer

HEADS = LAYERS = 12
WIDTH = 768
LAYER_PARTS = (
    "layer_norm1",
    *(f"self_attn.{part}_proj" for part in ("q", "k", "v", "out")),
    *("layer_norm2", "mlp.fc1", "mlp.fc2"),
)


def write_graphs(source: Path, target: Path) -> None:
    weights = Weights(source / "model.safetensors")
    _write_vision(weights, target / "vision.onnx")
    _write_text(weights, target / "text.onnx")
    # Apart from the graph, so that a query reads only the rows of its own words.
    words = weights["text_model.embeddings.token_embedding.weight"]
    np.save(target / "words.npy", words.astype(np.float16))
    shutil.copyfile(source / "spiece.model", target / "spiece.model")


def _layer(weights: Weights, tower: str, number: int) -> Layer:
    prefix = f"{tower}_model.encoder.layers.{number}"
    return Layer(*(Affine.named(weights, f"{prefix}.{part}") for part in LAYER_PARTS))


def _write_vision(weights: Weights, path: Path) -> None:
    def part(name: str) -> Affine:
        return Affine.named(weights, f"vision_model.{name}")

    graph = Graph(HEADS, tanh_gelu=True)
    places = weights["vision_model.embeddings.position_embedding.weight"]
    x = graph.input("patches", np.float32, [len(places), WIDTH])
    merges = graph.input("merges", np.int64, [LAYERS, 1])
    x = graph.op("Add", graph.linear(x, part("embeddings.patch_embedding"), exact=True), places)
    sizes = graph.op("Identity", np.ones((len(places), 1), np.float32))
    for number in range(LAYERS):
        layer = _layer(weights, "vision", number)
        x, attention = graph.attention(x, layer, sizes)
        count = graph.op("Gather", merges, np.array(number))
        x, sizes = graph.merge(x, sizes, attention, layer.mlp_norm, count)
        x = graph.mlp(x, layer.mlp_norm, layer.expand, layer.contract)
    x = _pool(graph, weights, graph.norm(x, part("post_layernorm")), sizes)
    x = graph.linear(x, part("head.attention.out_proj"), exact=True)
    head = part("head.layernorm"), part("head.mlp.fc1"), part("head.mlp.fc2")
    graph.save(graph.mlp(x, *head, exact=True), path)


def _pool(graph: Graph, weights: Weights, x: str, sizes: str) -> str:
    """Attention by one fixed probe. Folding it into the keys spares projecting every token."""
    head = "vision_model.head"
    query, key, value = weights[f"{head}.attention.in_proj_weight"].reshape(3, HEADS, -1, WIDTH)
    query_bias, _, value_bias = weights[f"{head}.attention.in_proj_bias"].reshape(3, HEADS, -1)
    probe = (query @ weights[f"{head}.probe"].ravel() + query_bias) * (WIDTH / HEADS) ** -0.5
    logits = graph.op("MatMul", np.einsum("hd,hdw->hw", probe, key), graph.op("Transpose", x))
    pooled = graph.op("Unsqueeze", graph.op("MatMul", graph.softmax(logits, sizes), x), [1])
    values = graph.op("Reshape", graph.op("MatMul", pooled, value.transpose(0, 2, 1)), [1, WIDTH])
    return graph.op("Add", values, value_bias.ravel())


def _write_text(weights: Weights, path: Path) -> None:
    graph = Graph(HEADS, tanh_gelu=True)
    places = weights["text_model.embeddings.position_embedding.weight"]
    x = graph.op("Add", graph.input("words", np.float32, [len(places), WIDTH]), places)
    for number in range(LAYERS):
        x = graph.layer(x, _layer(weights, "text", number))
    last = graph.op("Gather", x, [len(places) - 1])
    last = graph.norm(last, Affine.named(weights, "text_model.final_layer_norm"))
    graph.save(graph.linear(last, Affine.named(weights, "text_model.head"), exact=True), path)
