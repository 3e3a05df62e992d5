"""An ONNX model's graphs, with the constants and shapes that each can see."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import onnx
from onnx import inliner, numpy_helper, shape_inference
from onnx.external_data_helper import load_external_data_for_tensor, uses_external_data
from onnx.reference import ReferenceEvaluator

from .findings import BadInput, Inexpressible, first_line

if TYPE_CHECKING:
    from .findings import Array

STANDARD_DOMAINS = ("", "ai.onnx")
RANDOM_OPERATORS = ("Random", "Bernoulli", "Multinomial", "Dropout")


def _subgraphs(node: onnx.NodeProto) -> list[onnx.GraphProto]:
    return [item.g for item in node.attribute if item.HasField("g")]


class Scope:
    """One graph, inside those that enclose it."""

    def __init__(
        self,
        graph: onnx.GraphProto,
        opsets: dict[str, int],
        folder: str,
        outer: Scope | None = None,
    ) -> None:
        self.graph, self._opsets, self._folder = graph, opsets, folder
        self._shapes: ChainMap[str, onnx.TensorShapeProto] = (
            outer._shapes.new_child() if outer else ChainMap()
        )
        # None for what is known only when the model runs.
        self._sources: ChainMap[str, onnx.TensorProto | onnx.NodeProto | None] = (
            outer._sources.new_child() if outer else ChainMap()
        )
        for info in (*graph.value_info, *graph.output, *graph.input):
            self._shapes[info.name] = info.type.tensor_type.shape
        self._sources.update({info.name: None for info in graph.input})
        self._sources.update({tensor.name: tensor for tensor in graph.initializer})
        for node in graph.node:
            source = node if self._folds(node) else None
            self._sources.update({name: source for name in node.output if name})

    def _folds(self, node: onnx.NodeProto) -> bool:
        return (
            node.domain in STANDARD_DOMAINS
            and not node.op_type.startswith(RANDOM_OPERATORS)
            and not _subgraphs(node)
            and all(self.is_constant(name) for name in node.input if name)
        )

    def walk(self) -> Iterator[Scope]:
        yield self
        for node in self.graph.node:
            for graph in _subgraphs(node):
                yield from Scope(graph, self._opsets, self._folder, self).walk()

    def is_constant(self, name: str) -> bool:
        return self._sources.get(name) is not None

    def sizes(self, name: str) -> list[int]:
        """At most 0 for an axis that is dynamic; empty if the rank is unknown too."""
        shape = self._shapes.get(name)
        return [axis.dim_value for axis in shape.dim] if shape else []

    def ingredients(self, names: Iterable[str]) -> set[str]:
        """The constants among those names, and all that they are computed from."""
        found: set[str] = set()
        waiting = list(names)
        while waiting:
            name = waiting.pop()
            source = self._sources.get(name)
            if source is not None and name not in found:
                found.add(name)
                waiting += source.input if isinstance(source, onnx.NodeProto) else []
        return found

    def constant(self, name: str) -> Array:
        values: dict[str, Array] = {}
        try:
            self._evaluate(name, values)
        except Exception as error:  # The library raises all kinds.
            raise Inexpressible(f"cannot read '{name}': {first_line(error)}") from error
        return values[name]

    def _evaluate(self, name: str, values: dict[str, Array]) -> None:
        source = self._sources[name]
        if source is None or name in values:
            return
        if isinstance(source, onnx.TensorProto):
            values[name] = numpy_helper.to_array(source, self._folder)
            return
        for attribute in source.attribute:
            if uses_external_data(attribute.t):
                load_external_data_for_tensor(attribute.t, self._folder)
        inputs = [name for name in source.input if name]
        for needed in inputs:
            self._evaluate(needed, values)
        outputs = ReferenceEvaluator(source, opsets=self._opsets).run(
            None, {needed: values[needed] for needed in inputs}
        )
        values.update(zip(source.output, map(np.asarray, outputs), strict=False))


def load_scopes(path: Path) -> list[Scope]:
    """External data is read only where a layer needs it, since a model may be far larger."""
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
        if model.functions:
            model = inliner.inline_local_functions(model)
        model = shape_inference.infer_shapes(model, data_prop=True)
    except Exception as error:  # The library raises all kinds.
        raise BadInput(f"cannot be read as ONNX: {first_line(error)}") from error
    if not model.graph.node:
        raise BadInput("cannot be read as ONNX: it holds no operators")
    opsets = {entry.domain: entry.version for entry in model.opset_import}
    return list(Scope(model.graph, opsets, str(path.parent)).walk())
