"""Runs an ONNX model in ONNX Runtime, to see what its layers get, and one layer for its outputs.

Shape inference gives up at the first computed shape, so only a run tells a layer's real sizes.
"""

from __future__ import annotations

import importlib.util
import itertools
import multiprocessing
import re
import signal
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from .float64 import largest_error
from .layers import DEFAULT_SEQ, Array, Layer, Tensors
from .messages import first_line
from .onnx_graphs import Model, Place, embed, subgraphs

Reached: TypeAlias = dict[Place, Tensors]  # The inputs of the nodes that one run reached.

# Tried in turn for a dynamic time axis: frames, then a window or a second of audio samples.
LENGTHS = (DEFAULT_SEQ, 256, 512, 16000)
MOST_SECONDS = 60  # A loop may never end on made-up inputs.
MOST_BYTES = 1 << 30  # Of external data: the model has to fit into one message.
MOST_AXES = MOST_SETTINGS = 8
# An expected value may take a fifth of the default tolerance. The rest is the kernel's.
MOST_ERROR = 1e-5


@dataclass
class Seen:
    """The inputs of one node, by their names."""

    values: Tensors = field(default_factory=dict)
    # In each run that reached it. The run that stands for the model comes first.
    shapes: dict[str, list[list[int]]] = field(default_factory=dict)
    why_not: str = ""  # If none did.


@dataclass(frozen=True)
class Probe:
    """An added output of the model, which passes on one input of a node."""

    place: Place
    name: str
    loops: int = 0  # Each loop around the node adds an axis in front.


def _session(model: onnx.ModelProto) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def _has_runtime() -> bool:
    return importlib.util.find_spec("onnxruntime") is not None


def _output(name: str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, None)


def _add_probes(
    graph: onnx.GraphProto, place: Place, wanted: dict[Place, list[str]], names: Iterator[str]
) -> dict[Probe, str]:
    """Gives the names that the wanted values have in this graph, as floats."""
    probes = {}
    for index, node in enumerate(list(graph.node)):
        for name in dict.fromkeys(wanted.get((*place, index), [])):
            cast = probes[Probe((*place, index), name)] = next(names)
            graph.node.append(helper.make_node("Cast", [name], [cast], to=TensorProto.FLOAT))
        inner = subgraphs(node) if node.op_type in ("If", "Loop", "Scan") else []
        found = [
            _add_probes(one, (*place, index, number), wanted, names)
            for number, one in enumerate(inner)
        ]
        for probe in itertools.chain(*found):
            for one, own in zip(inner, found, strict=True):
                if probe not in own:  # The other branch gives an empty tensor.
                    empty = numpy_helper.from_array(np.zeros(0, np.float32))
                    one.node.append(helper.make_node("Constant", [], [next(names)], value=empty))
                one.output.append(_output(own.get(probe) or one.node[-1].output[0]))
            for attribute in node.attribute:
                if attribute.name.startswith("scan_output_"):
                    attribute.ints.append(0)
            node.output.append(next(names))
            loops = probe.loops + (node.op_type != "If")
            probes[Probe(probe.place, probe.name, loops)] = node.output[-1]
    return probes


def _tensors(graph: onnx.GraphProto) -> Iterator[TensorProto]:
    yield from graph.initializer
    for node in graph.node:
        yield from (attribute.t for attribute in node.attribute)
        for inner in subgraphs(node):
            yield from _tensors(inner)


class ProbedModel:
    def __init__(self, model: Model, wanted: dict[Place, list[str]]) -> None:
        proto = onnx.ModelProto()
        proto.CopyFrom(model.proto)
        entries = (entry for tensor in _tensors(proto.graph) for entry in tensor.external_data)
        if sum(int(entry.value) for entry in entries if entry.key == "length") > MOST_BYTES:
            raise ValueError("it has over 1 GiB of weights")
        for tensor in _tensors(proto.graph):
            embed(tensor, model.path)
        names = (f"rnnbench.probe.{number}" for number in itertools.count())
        self._probes = _add_probes(proto.graph, (), wanted, names)
        proto.graph.output.extend(map(_output, self._probes.values()))
        self._session = _session(proto)
        self.failure = ""

    def run(self, feeds: Tensors) -> Reached | None:
        """None if the model failed."""
        try:
            outputs = self._session.run(list(self._probes.values()), feeds)
        except Exception as error:  # The library raises all kinds.
            self.failure = self.failure or first_line(error)
            return None
        reached: Reached = {}
        for probe, values in zip(self._probes, outputs, strict=True):
            if values.size > 0:
                reached.setdefault(probe.place, {})[probe.name] = values[(0,) * probe.loops]
        return reached


def _axes(info: onnx.ValueInfoProto) -> list[int | str]:
    """The size of each fixed axis, and a name for each dynamic one."""
    return [
        axis.dim_value if axis.dim_value > 0 else axis.dim_param or f"{info.name}[{number}]"
        for number, axis in enumerate(info.type.tensor_type.shape.dim)
    ]


def _time_candidates(model: Model) -> list[set[str]]:
    """Which dynamic axes might be time: each alone, or all in one position."""
    shapes = [_axes(info) for info in model.inputs]
    groups = [[axis] for shape in shapes for axis in shape]
    groups += map(list, itertools.zip_longest(*shapes))
    named = (frozenset(axis for axis in group if isinstance(axis, str)) for group in groups)
    return [set(group) for group in dict.fromkeys(named) if group][:MOST_AXES]


def _settings(model: Model) -> list[dict[str, int]]:
    """Values for the inputs that choose a branch: a flag, or a number such as a sample rate."""
    scope = model.scopes[0]
    settings: list[dict[str, int]] = [{}]
    for info in model.inputs:
        if info.type.tensor_type.elem_type == TensorProto.BOOL:
            settings.append({info.name: 0})
        for node in scope.graph.node:
            if node.op_type == "Equal" and info.name in node.input:
                known = (scope.constant(name) for name in node.input if scope.is_constant(name))
                settings += [{info.name: int(value.item())} for value in known if value.size == 1]
    return settings[:MOST_SETTINGS]


def _feeds(model: Model, setting: dict[str, int], time: set[str], length: int) -> Tensors:
    """The time axes get that length, and other dynamic axes 1."""
    random, feeds = np.random.default_rng(0), {}
    shapes = {
        info.name: [
            axis if isinstance(axis, int) else length if axis in time else 1 for axis in _axes(info)
        ]
        for info in model.inputs
    }
    for info in model.inputs:
        dtype = helper.tensor_dtype_to_np_dtype(info.type.tensor_type.elem_type)
        values: Array = random.random(shapes[info.name])
        if dtype.kind != "f":  # 1 is a valid token, and a true mask.
            is_length = time and re.search("len", info.name, re.IGNORECASE)
            values = np.full(shapes[info.name], setting.get(info.name, length if is_length else 1))
        feeds[info.name] = np.asarray(values).astype(dtype)
    return feeds


def _runs(
    model: Model, probed: ProbedModel, wanted: dict[Place, list[str]], setting: dict[str, int]
) -> list[Reached]:
    """Runs at several sizes. First comes the one with the most steps and the fewest rows."""

    def steps_and_rows(run: Reached) -> tuple[int, int]:
        shapes = [(*run[place].get(wanted[place][0], np.zeros(0)).shape, 0) for place in run]
        return -sum(shape[0] for shape in shapes), sum(shape[1] for shape in shapes)

    tries = [(set[str](), 1)]
    for length in LENGTHS:
        tries += [(time, length) for time in _time_candidates(model)]
        results = [(probed.run(_feeds(model, setting, *one)), *one) for one in tries]
        runs = [(run, time, size) for run, time, size in results if run is not None]
        if runs:
            runs.sort(key=lambda one: steps_and_rows(one[0]))
            # Whether the layers' sizes follow that length, or the model takes no other.
            _, time, size = runs[0]
            longer = probed.run(_feeds(model, setting, time, 2 * size)) if time else None
            return [run for run, _, _ in runs] + ([longer] if longer else [])
        tries = []
    return []


def _run_all(model: Model, wanted: dict[Place, list[str]]) -> tuple[list[Reached], str]:
    """Gives the runs, and what to say of a node that none of them reached."""
    probed = ProbedModel(model, wanted)
    if model.samples:
        runs = [run for run in [probed.run(model.samples)] if run is not None]
    else:
        runs = [run for one in _settings(model) for run in _runs(model, probed, wanted, one)]
    if runs:
        return runs, "it lies in a branch that the model did not take on made-up inputs"
    return [], f"ONNX Runtime cannot run the model: {probed.failure}"


def _run_in_a_child(model: Model, wanted: dict[Place, list[str]]) -> tuple[list[Reached], str]:
    """ONNX Runtime can crash on a model whose layers are still worth having."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def run() -> None:
        signal.alarm(MOST_SECONDS)
        try:
            sender.send(_run_all(model, wanted))
        except Exception as error:  # The library raises all kinds.
            sender.send(([], f"ONNX Runtime cannot run the model: {first_line(error)}"))

    child = context.Process(target=run, daemon=True)
    with sender:
        child.start()
    try:
        runs, why_not = receiver.recv()
    except EOFError:
        runs, why_not = [], f"ONNX Runtime crashed on the model, or took over {MOST_SECONDS} s"
    receiver.close()
    child.join()
    return runs, why_not


def observe(model: Model, wanted: dict[Place, list[str]]) -> dict[Place, Seen]:
    """`wanted` has the names of some inputs of each node, X first."""
    seen = {place: Seen() for place in wanted}
    runs: list[Reached] = []
    why_not = "install onnxruntime, so that import can run the model"
    if wanted and _has_runtime():
        runs, why_not = _run_in_a_child(model, wanted)
    for run in runs:
        for place, values in run.items():
            seen[place].values = seen[place].values or values
            for name, array in values.items():
                seen[place].shapes.setdefault(name, []).append(list(array.shape))
    for one in seen.values():
        one.why_not = "" if one.values else why_not
    return seen


def runtime_outputs(layer: Layer, node: onnx.NodeProto, feeds: Tensors) -> Tensors:
    """ONNX Runtime's y, hn and cn, unless they are too rough to judge a kernel by."""
    # It gives a row of length 0 final states of zero, where a case keeps the initial ones.
    if not _has_runtime() or not layer.inputs.get("lengths", np.ones(1)).all():
        return {}
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(values.dtype), None)
        for name, values in feeds.items()
    ]
    graph = helper.make_graph([node], "layer", inputs, list(map(_output, node.output)))
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8)
    try:
        outputs: Tensors = dict(zip(node.output, _session(model).run(None, feeds), strict=True))
    except Exception as error:  # The library raises all kinds.
        layer.notes.append(f"the oracle gives its expected values: {first_line(error)}")
        return {}
    outputs["y"] = outputs["y"].swapaxes(1, 2).reshape(layer.seq, layer.batch, -1)
    if largest_error(layer, outputs) <= MOST_ERROR:
        return outputs
    layer.notes.append(
        f"the oracle gives its expected values, since ONNX Runtime's are off by over {MOST_ERROR} "
        "of their RMS"
    )
    return {}
