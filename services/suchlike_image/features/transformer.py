"""Builds ONNX graphs of pre-norm transformers from their published weights.

A graph takes one item at a time, as tokens x channels. Activations are quantised by the range of
the whole tensor, so in a batch an item's vector would depend on its neighbours.
"""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from suchlike.vectors import Array

# Processors without VNNI add pairs of products in 16 bits, which full 8-bit weights overflow.
WEIGHT_LEVELS = 63
EPSILON = 1e-6
QUIET_PEAK = 2.0
END = np.iinfo(np.int64).max


class Affine(NamedTuple):
    """A linear layer (`weight` is outputs x inputs) or a layer norm."""

    weight: Array
    bias: Array

    @classmethod
    def named(cls, weights: Mapping[str, Array], name: str) -> Affine:
        return cls(weights[f"{name}.weight"], weights[f"{name}.bias"])

    def scaled(self, factors: Array | float) -> Affine:
        """With its outputs multiplied, as by a layer scale."""
        return Affine((self.weight.T * factors).T, self.bias * factors)


class Layer(NamedTuple):
    attention_norm: Affine
    query: Affine
    key: Affine
    value: Affine
    output: Affine
    mlp_norm: Affine
    expand: Affine
    contract: Affine


class Graph:
    """Each method adds nodes and returns the name of their result."""

    def __init__(self, heads: int, tanh_gelu: bool) -> None:
        self._heads, self._tanh_gelu = heads, tanh_gelu
        self._inputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def input(self, name: str, dtype: type, shape: list[int | str]) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def op(self, kind: str, *inputs: str | Array | list[int], **attributes: Any) -> str:
        """Arrays and lists among the inputs become constants."""
        return self._node(kind, inputs, 1, attributes)[0]

    def norm(self, x: str, norm: Affine) -> str:
        return self.op("LayerNormalization", x, *norm, epsilon=EPSILON)

    def linear(self, x: str, layer: Affine, exact: bool = False) -> str:
        """In 8-bit integers, unless `exact`."""
        weight = np.ascontiguousarray(layer.weight.reshape(len(layer.bias), -1).T)
        if exact:
            return self.op("Add", self.op("MatMul", x, weight), layer.bias)
        scales = np.abs(weight).max(axis=0).clip(1e-12) / WEIGHT_LEVELS
        levels = np.rint(weight / scales).astype(np.int8)
        return self.op(
            "DynamicQuantizeMatMul", x, levels, scales, "", layer.bias, domain="com.microsoft"
        )

    def layer(self, x: str, layer: Layer) -> str:
        attended, _ = self.attention(x, layer)
        return self.mlp(attended, layer.mlp_norm, layer.expand, layer.contract)

    def attention(self, x: str, layer: Layer, sizes: str | None = None) -> tuple[str, str]:
        """The tokens, and heads x tokens x tokens of attention. A token counts `sizes` times."""
        width = len(layer.query.bias)
        depth = width // self._heads
        parts = layer.query.scaled(depth**-0.5), layer.key, layer.value
        joint = Affine(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))
        projected = self.linear(self.norm(x, layer.attention_norm), joint)
        by_head = self.op("Reshape", projected, [-1, 3 * self._heads, depth])
        by_head = self.op("Transpose", by_head, perm=[1, 0, 2])
        query, key, value = self._node("Split", [by_head], 3, {"num_outputs": 3})
        logits = self.op("FusedMatMul", query, key, transB=1, domain="com.microsoft")
        attention = self.softmax(logits, sizes)
        mixed = self.op("MatMul", attention, value)
        joined = self.op("Reshape", self.op("Transpose", mixed, perm=[1, 0, 2]), [-1, width])
        return self.op("Add", x, self.linear(joined, layer.output)), attention

    def softmax(self, logits: str, sizes: str | None) -> str:
        if sizes:
            logits = self.op("Add", logits, self.op("Transpose", self.op("Log", sizes)))
        return self.op("Softmax", logits)

    def mlp(
        self, x: str, norm: Affine, expand: Affine, contract: Affine, exact: bool = False
    ) -> str:
        wide = self.linear(self.norm(x, norm), expand)
        active = self.op("Gelu", wide, approximate="tanh" if self._tanh_gelu else "none")
        if exact:
            return self.op("Add", x, self.linear(active, contract, exact=True))
        # A few tokens are far louder here than the rest, which one shared range would flatten.
        peaks = self.op("Max", self.op("ReduceMax", active, [1]), np.array(QUIET_PEAK, np.float32))
        unbiased = Affine(contract.weight, np.zeros_like(contract.bias))
        narrow = self.op("Mul", self.linear(self.op("Div", active, peaks), unbiased), peaks)
        return self.op("Add", x, self.op("Add", narrow, contract.bias))

    def merge(
        self, x: str, sizes: str, attention: str, norm: Affine, count: str
    ) -> tuple[str, str]:
        """Token merging (Bolya and others, 2023): the tokens and their sizes, `count` fewer.

        Some even tokens are averaged into odd ones. Unlike the paper, which takes the most alike,
        this takes the pairs of least Ward cost, by the root of the attention that a token gets.
        """

        def halves(rows: str) -> list[str]:
            return [self.op("Slice", rows, [first], [END], [0], [2]) for first in (0, 1)]

        looks = self.op("ReduceSum", attention, [0], keepdims=0)
        received = self.op("FusedMatMul", looks, sizes, transA=1, domain="com.microsoft")
        weights = self.op("Add", received, np.array(EPSILON, np.float32))
        even, odd = halves(self.op("Reciprocal", self.op("Sqrt", weights)))
        slack = self.op("Add", even, self.op("Transpose", odd))
        even, odd = halves(self.op("LpNormalization", self.norm(x, norm)))
        cosines = self.op("FusedMatMul", even, odd, transB=1, domain="com.microsoft")
        cost = self.op("Div", self.op("Sub", np.ones(1, np.float32), cosines), slack)
        least = self.op("ReduceMin", cost, [1], keepdims=0)
        order = self._node("TopK", [least, self.op("Shape", least)], 2, {"largest": 0})[1]
        going = self.op("Slice", order, [0], count)
        staying = self.op("Slice", order, count, [END])
        targets = self.op("Gather", self.op("ArgMin", cost, axis=1), going)

        def summed(rows: str) -> str:
            even, odd = halves(rows)
            moved = self.op("Gather", even, going)
            grown = self.op("ScatterND", odd, targets, moved, reduction="add")
            return self.op("Concat", self.op("Gather", even, staying), grown, axis=0)

        return self.op("Div", summed(self.op("Mul", x, weights)), summed(weights)), summed(sizes)

    def save(self, output: str, path: Path) -> None:
        result = helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "encoder", self._inputs, [result], self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        # With the weights in a file of their own, it loads in three fifths of the time.
        weights = path.with_suffix(".weights")
        onnx.save_model(model, path, save_as_external_data=True, location=weights.name)
        shutil.copymode(path, weights)  # It was made private, but a cache may be shared.

    def _node(self, kind: str, inputs: Any, outputs: int, attributes: dict[str, Any]) -> list[str]:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        results = [f"{kind}_{len(self._nodes)}_{number}" for number in range(outputs)]
        self._nodes.append(helper.make_node(kind, names, results, **attributes))
        return results

    def _constant(self, values: Array | list[int]) -> str:
        name = f"constant_{len(self._constants)}"
        array = np.array(values, np.int64) if isinstance(values, list) else values
        self._constants.append(numpy_helper.from_array(array, name))
        return name
