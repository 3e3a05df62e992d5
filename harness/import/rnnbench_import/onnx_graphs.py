"""An ONNX model's graphs, with what is known of their values before the model runs."""

from __future__ import annotations

import os
from collections import ChainMap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np
import onnx
from onnx import inliner, numpy_helper, shape_inference
from onnx.external_data_helper import uses_external_data
from onnx.reference import ReferenceEvaluator

from .layers import Array, Tensors
from .messages import Inexpressible, first_line

# Of a node: its index, after the index of each node and subgraph that it lies in.
Place: TypeAlias = tuple[int, ...]

STANDARD_DOMAINS = ("", "ai.onnx")
RANDOM_OPERATORS = ("Random", "Bernoulli", "Multinomial", "Dropout")
# The reference evaluator lacks earlier versions of these, which meant the same.
QUANTISERS, QUANTISERS_OPSET = ("QuantizeLinear", "DequantizeLinear"), 21


def subgraphs(node: onnx.NodeProto) -> list[onnx.GraphProto]:
    return [item.g for item in node.attribute if item.HasField("g")]


def embed(tensor: onnx.TensorProto, model: Path) -> None:
    """Moves external data into the tensor.

    ONNX's own loader refuses every link, since one could lead to any file. This follows those
    that end beside the model or beside its own target, as in Hugging Face's cache.
    """
    if not uses_external_data(tensor):
        return
    where = {entry.key: entry.value for entry in tensor.external_data}
    named = model.parent / where["location"]
    path = named.resolve()
    if not any(map(path.is_relative_to, (model.parent.resolve(), model.resolve().parent))):
        raise OSError(
            f"{named} leads out of the model's folder, to {path}; if you trust that, copy "
            "the model and its data into one folder with 'cp -L'"
        )
    offset = int(where.get("offset", 0))
    available = os.path.getsize(path) - offset
    length = int(where.get("length", available))
    if not 0 <= length <= available:
        raise OSError(f"{named} is cut short")
    tensor.raw_data = np.fromfile(path, np.uint8, length, offset=offset).tobytes()
    tensor.data_location = onnx.TensorProto.DEFAULT
    del tensor.external_data[:]


class Model:
    """External data is read only when it is needed, since it may be far larger than the layers."""

    def __init__(self, path: Path) -> None:
        proto = onnx.load(path, format="protobuf", load_external_data=False)
        if not proto.graph.node:
            raise ValueError("it holds no operators")
        if proto.functions:
            proto = inliner.inline_local_functions(proto)
        self.path, self.proto = path, shape_inference.infer_shapes(proto, data_prop=True)
        self.opsets = {entry.domain: entry.version for entry in proto.opset_import}
        defaults = {tensor.name for tensor in proto.graph.initializer}
        self.inputs = [info for info in proto.graph.input if info.name not in defaults]
        self.samples = self._read_samples()
        self.scopes = list(Scope(self, self.proto.graph, (), None).walk())

    def _read_samples(self) -> Tensors:
        """ONNX's tests and its model zoo keep values for the inputs beside the model."""
        folder = self.path.parent / "test_data_set_0"
        paths = [folder / f"input_{number}.pb" for number in range(len(self.inputs))]
        if not all(path.is_file() for path in paths):
            return {}
        samples = {
            tensor.name or info.name: numpy_helper.to_array(tensor)
            for info, tensor in zip(self.inputs, map(onnx.load_tensor, paths), strict=True)
        }
        return samples if samples.keys() == {info.name for info in self.inputs} else {}


class Scope:
    """One graph, inside those that enclose it."""

    def __init__(
        self, model: Model, graph: onnx.GraphProto, place: Place, outer: Scope | None
    ) -> None:
        self._model, self.graph, self.place = model, graph, place
        self._shapes: ChainMap[str, onnx.TensorShapeProto] = (
            outer._shapes.new_child() if outer else ChainMap()
        )
        # None for what is known only when the model runs.
        self._sources: ChainMap[str, onnx.TensorProto | onnx.NodeProto | None] = (
            outer._sources.new_child() if outer else ChainMap()
        )
        self._varies: ChainMap[str, bool] = outer._varies.new_child() if outer else ChainMap()
        self._inner: list[Scope] = []
        for info in (*graph.value_info, *graph.output, *graph.input):
            self._shapes[info.name] = info.type.tensor_type.shape
        self._sources.update({info.name: None for info in graph.input})
        self._sources.update({tensor.name: tensor for tensor in graph.initializer})
        # Before IR 4, every initializer had to be listed as an input too.
        overridable = model.proto.ir_version >= 4
        for info in graph.input:
            self._varies[info.name] = overridable or not self.is_constant(info.name)
        for index, node in enumerate(graph.node):
            self._add_node(node, (*place, index))

    def _add_node(self, node: onnx.NodeProto, place: Place) -> None:
        inner = [
            Scope(self._model, graph, (*place, number), self)
            for number, graph in enumerate(subgraphs(node))
        ]
        self._inner += inner
        inputs = [name for name in node.input if name]
        is_random = node.op_type.startswith(RANDOM_OPERATORS)
        folds = node.domain in STANDARD_DOMAINS and not is_random and not inner
        source = node if folds and all(map(self.is_constant, inputs)) else None
        if node.op_type in ("Shape", "Size"):
            inputs = []
        elif node.op_type == "CastLike":
            inputs = inputs[:1]
        varies = (
            is_random
            or any(map(self.varies, inputs))
            or any(scope.varies(info.name) for scope in inner for info in scope.graph.output)
        )
        for name in filter(None, node.output):
            self._sources[name], self._varies[name] = source, varies

    def walk(self) -> Iterator[Scope]:
        yield self
        for scope in self._inner:
            yield from scope.walk()

    def is_constant(self, name: str) -> bool:
        return self._sources.get(name) is not None

    def varies(self, name: str) -> bool:
        """Whether it depends on the values of the model's inputs, and not just on their shapes."""
        return self._varies.get(name, False)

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

    def is_dequantised(self, name: str) -> bool:
        sources = (self._sources[part] for part in self.ingredients([name]))
        return any(getattr(source, "op_type", "") in QUANTISERS for source in sources)

    def constant(self, name: str) -> Array:
        values: Tensors = {}
        try:
            self._evaluate(name, values)
        except Exception as error:  # The library raises all kinds.
            raise Inexpressible(f"cannot read '{name}': {first_line(error)}") from error
        return values[name]

    def _evaluate(self, name: str, values: Tensors) -> None:
        source = self._sources[name]
        if source is None or name in values:
            return
        if isinstance(source, onnx.TensorProto):
            embed(source, self._model.path)
            values[name] = numpy_helper.to_array(source)
            return
        for attribute in source.attribute:
            embed(attribute.t, self._model.path)
        inputs = [name for name in source.input if name]
        for needed in inputs:
            self._evaluate(needed, values)
        opsets = {"": QUANTISERS_OPSET} if source.op_type in QUANTISERS else self._model.opsets
        # Given a bare node, the evaluator would take the latest version of its operator.
        graph = onnx.helper.make_graph([source], "node", [], [])
        names = [name for name in source.output if name]
        outputs = ReferenceEvaluator(graph, opsets=opsets).run(
            names, {needed: values[needed] for needed in inputs}
        )
        values.update(zip(names, map(np.asarray, outputs), strict=True))
