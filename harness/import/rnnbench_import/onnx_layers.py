"""Reads ONNX's RNN, LSTM and GRU operators, and the quantised LSTM. One node is one layer."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from .findings import Findings
from .layers import (
    DEQUANTISED,
    Array,
    Layer,
    Tensors,
    as_f32,
    by_direction,
    clip_text,
    in_gate_order,
    shaped,
)
from .messages import Inexpressible
from .onnx_graphs import STANDARD_DOMAINS, Model, Place, Scope
from .onnx_runs import Seen, observe, runtime_outputs

INPUTS = ("X", "W", "R", "B", "sequence_lens", "initial_h", "initial_c", "P")
QUANTISED_INPUTS = ("W_scale", "W_zero_point", "R_scale", "R_zero_point")
QUANTISED_LSTM = ("com.microsoft", "DynamicQuantizeLSTM")
DIRECTIONS = {b"forward": "fwd", b"reverse": "rev", b"bidirectional": "bi"}
PEEPHOLE_ORDER = [0, 2, 1]  # From i, o, f.
HARD_SIGMOIDS = {"hard_sigmoid": 1 / 5, "hard_sigmoid_6": 1 / 6}
# By a word in the name of the program that wrote the model.
ADVICE = {
    "torch": "import the PyTorch checkpoint or, unless it is a cell, export with dynamo=False",
    "tf2onnx": "import the Keras file that it was converted from",
    "keras": "import the Keras file that it was converted from",
    "": "import the model in the format of the framework that trained it",
}


@dataclass(frozen=True)
class Operator:
    gate_order: tuple[int, ...]  # Where ONNX keeps each of a tensor file's gates.
    cells: dict[tuple[str, ...], dict[str, str]]  # Case keys, by the activations but the gates'.


# The default activations come first.
OPERATORS = {
    "RNN": Operator((0,), {("tanh",): {"mode": "rnn_tanh"}, ("relu",): {"mode": "rnn_relu"}}),
    "LSTM": Operator(
        (0, 2, 3, 1), {("tanh", "tanh"): {}, ("relu", "relu"): {"activation": "relu"}}
    ),
    "GRU": Operator((1, 0, 2), {("tanh",): {}, ("relu",): {"activation": "relu"}}),
}


def _operator_name(node: onnx.NodeProto) -> str | None:
    if (node.domain, node.op_type) == QUANTISED_LSTM:
        return "LSTM"
    return node.op_type if node.domain in STANDARD_DOMAINS and node.op_type in OPERATORS else None


class Node:
    def __init__(self, node: onnx.NodeProto, kind: str, scope: Scope, samples: Tensors) -> None:
        self.name, self._kind, self._scope, self._samples = node.name or kind, kind, scope, samples
        self._operator = OPERATORS[kind]
        roles = zip(INPUTS + QUANTISED_INPUTS, node.input, strict=False)
        self._inputs = {role: name for role, name in roles if name}
        self._attributes: dict[str, Any] = {
            item.name: onnx.helper.get_attribute_value(item) for item in node.attribute
        }
        self._direction = DIRECTIONS.get(self._attributes.get("direction", b"forward"))
        self._directions = 2 if self._direction == "bi" else 1
        self._batch_first = bool(self._attributes.pop("layout", 0))
        self.seen = Seen()

    def unknown_inputs(self) -> list[str]:
        """Those that only a run of the model gives. X is one of them, for its sizes."""
        names = self._inputs.items()
        return [name for role, name in names if role == "X" or not self._scope.is_constant(name)]

    def _value(self, role: str) -> Array | None:
        """None if it depends on inputs that were made up."""
        name = self._inputs.get(role, "")
        if self._scope.is_constant(name):
            return self._scope.constant(name)
        if name in self._samples:
            return self._samples[name]
        is_real = bool(self._samples) or not self._scope.varies(name)
        return self.seen.values.get(name) if is_real else None

    def _required(self, role: str) -> Array:
        values = self._value(role)
        if values is None:
            raise Inexpressible(
                f"its {role} is not known until the model runs; values for the model's inputs can "
                "lie beside it, as test_data_set_0/input_0.pb and so on"
            )
        return values

    def _weights(self, role: str, *shape: int | None) -> Array:
        values = self._required(role)
        if f"{role}_scale" in self._inputs:
            # Its matrices are transposed, with a scale for each direction or for each column.
            scale, zero = (
                self._required(f"{role}_{part}").reshape(self._directions, 1, -1)
                for part in ("scale", "zero_point")
            )
            values = ((values.astype(np.float32) - zero) * scale).swapaxes(1, 2)
        if values.dtype.name == "bfloat16":
            values = values.astype(np.float32)
        return shaped(role, values, (self._directions, *shape))

    def _hard_sigmoid(self) -> str:
        """Each direction has one, and no other activation here takes an alpha or a beta."""
        alphas, betas = (
            {float(np.float32(value)) for value in [*given, usual, usual][: self._directions]}
            for given, usual in (
                (self._attributes.get("activation_alpha", []), 0.2),
                (self._attributes.get("activation_beta", []), 0.5),
            )
        )
        for name, slope in HARD_SIGMOIDS.items():
            if alphas == {float(np.float32(slope))} and betas == {0.5}:
                return name
        raise Inexpressible("its HardSigmoid is neither x/5 + 1/2 nor x/6 + 1/2")

    def _activations(self) -> dict[str, str]:
        cells, gated = self._operator.cells, len(self._operator.gate_order) > 1
        default = ("sigmoid",) * gated + next(iter(cells))
        given = [name.decode(errors="replace") for name in self._attributes.get("activations", [])]
        # RNN's default lists two, also for one direction.
        names = tuple(name.lower() for name in given[: len(default) * self._directions])
        first = names[: len(default)] or default
        gate, others = (first[0], first[1:]) if gated else ("sigmoid", first)
        known = gate in ("sigmoid", "hardsigmoid") and others in cells
        if not known or names not in ((), first * self._directions):
            raise Inexpressible(f"the activations {', '.join(given)} have no equivalent here")
        if gate == "hardsigmoid":
            return cells[others] | {"gate_activation": self._hard_sigmoid()}
        return cells[others]

    def _keys(self) -> dict[str, str]:
        if self._attributes.get("input_forget"):
            raise Inexpressible("input_forget has no equivalent here")
        if self._direction is None:
            raise Inexpressible("its direction is not one of ONNX's")
        clip = clip_text("clip", np.float32(self._attributes.get("clip", np.inf)))
        keys = self._activations() | {"dir": self._direction, "clip": clip}
        if self._kind == "GRU" and not self._attributes.get("linear_before_reset"):
            keys["mode"] = "gru_classic"
        return keys

    def _stored_weights(self) -> Tensors:
        """By ONNX's names, and in its layout."""
        hidden = self._attributes.get("hidden_size") or self._weights("R", None, None).shape[2]
        rows = len(self._operator.gate_order) * hidden
        shapes = {"W": (rows, None), "R": (rows, hidden), "B": (2 * rows,), "P": (3 * hidden,)}
        return {
            role: self._weights(role, *shape)
            for role, shape in shapes.items()
            if role in self._inputs or role in ("W", "R")
        }

    def _one_direction(self, stored: Tensors, side: int) -> Tensors:
        named = {"weight_ih": stored["W"][side], "weight_hh": stored["R"][side]}
        if "B" in stored:
            named["bias_ih"], named["bias_hh"] = np.split(stored["B"][side], 2)
        order = self._operator.gate_order
        named = {name: in_gate_order(values, order) for name, values in named.items()}
        if "P" in stored:
            named["weight_peephole"] = stored["P"][side].reshape(3, -1)[PEEPHOLE_ORDER]
        return named

    def _time_major(self, role: str) -> Array | None:
        values = self._value(role)
        if values is None:
            return None
        values = shaped(role, values, (None, None, None)).astype(np.float32)
        return values.swapaxes(0, 1) if self._batch_first else values

    def _add_sizes(self, layer: Layer) -> None:
        name, x = self._inputs["X"], self._time_major("X")
        shapes = self.seen.shapes.get(name) or [self._scope.sizes(name)]
        if x is not None:
            layer.inputs["x"], shapes = x, [list(x.shape)]
        elif self._batch_first:
            shapes = [shape[:2][::-1] for shape in shapes]
        seqs, batches = zip(*((*shape, 0, 0)[:2] for shape in shapes), strict=True)
        layer.seq = seqs[0] if len(set(seqs)) == 1 and seqs[0] > 0 else None
        layer.batch = batches[0] if batches[0] > 0 else None
        if len(set(batches)) > 1:
            if layer.batch == 1:
                layer.batch = None
            else:
                layer.notes.append("its batch grows with a dynamic size of the model's input")

    def _add_states(self, layer: Layer) -> None:
        roles = (
            {"h0": "initial_h", "c0": "initial_c"} if self._kind == "LSTM" else {"h0": "initial_h"}
        )
        layer.has_state = any(role in self._inputs for role in roles.values())
        if not layer.has_state:
            return
        for name, role in roles.items():
            if role not in self._inputs:
                layer.inputs[name] = np.zeros((self._directions, 1, layer.sizes.hidden))
                continue
            state, varies = self._time_major(role), self._scope.varies(self._inputs[role])
            if state is None and not varies:
                layer.notes.append("the model computes its initial state, which is made up here")
            elif state is not None and varies and not state.any():
                layer.notes.append("its initial state is an input, so its zeros are replaced")
            elif state is not None:
                layer.inputs[name] = state
                if self._scope.is_constant(self._inputs[role]):
                    layer.batch = layer.batch or state.shape[1]

    def _add_lengths(self, layer: Layer) -> None:
        name, lengths = self._inputs.get("sequence_lens"), self._value("sequence_lens")
        if name is None:
            return
        if lengths is None:
            layer.notes.append("it takes lengths, as the sweep lengths=ragged would")
        elif self._scope.is_constant(name) or self._samples:
            layer.inputs["lengths"] = lengths
            layer.seq = layer.seq or int(lengths.max(initial=0))
            layer.batch = layer.batch or lengths.size
        elif layer.seq and (lengths != layer.seq).any():  # Computed from shapes, and not full.
            layer.inputs["lengths"] = lengths

    def layer(self) -> Layer:
        keys, stored = self._keys(), self._stored_weights()
        sides = (self._one_direction(stored, side) for side in range(self._directions))
        layer = Layer(self.name, by_direction(*sides), keys)
        self._add_sizes(layer)
        self._add_states(layer)
        self._add_lengths(layer)
        if self.seen.why_not and not (layer.seq and layer.batch and self._knows_states()):
            layer.notes.append(self.seen.why_not)
        if "W_scale" in self._inputs or self._scope.is_dequantised(self._inputs["W"]):
            layer.notes.append(DEQUANTISED)
        if self._batch_first:
            layer.notes.append("it is batch-first, as the sweep layout=ntc would be")
        layer.run = lambda whole: self._run(whole, stored)
        return layer

    def _knows_states(self) -> bool:
        names = (self._inputs[role] for role in ("initial_h", "initial_c") if role in self._inputs)
        return all(self._scope.is_constant(name) or self._scope.varies(name) for name in names)

    def _run(self, layer: Layer, stored: Tensors) -> Tensors:
        """The node alone, in f32 whatever the model's types, on the inputs that the file has."""
        feeds = {role: as_f32(role, values) for role, values in stored.items()}
        roles = {"x": "X", "h0": "initial_h", "c0": "initial_c", "lengths": "sequence_lens"}
        feeds |= {roles[name]: values for name, values in layer.inputs.items()}
        inputs = [role if role in feeds else "" for role in INPUTS]
        while not inputs[-1]:
            inputs.pop()
        outputs = ["y", "hn", "cn"] if self._kind == "LSTM" else ["y", "hn"]
        attributes = self._attributes | {"hidden_size": layer.sizes.hidden}
        node = onnx.helper.make_node(self._kind, inputs, outputs, **attributes)
        return runtime_outputs(layer, node, feeds)


def _name_unrolled_layers(findings: Findings, model: Model, used: set[str], advice: str) -> None:
    """PyTorch's exporters turn cells into plain products, but keep their weights' names."""
    names = (tensor.name for scope in model.scopes for tensor in scope.graph.initializer)
    for name in dict.fromkeys(names):
        found = re.fullmatch(r"(.*?)\.?weight_hh(_l0)?", name)
        if found and name not in used:
            findings.leave_out(found[1] or name, f"it was exported as separate products; {advice}")


def read(path: Path, findings: Findings) -> None:
    model = Model(path)
    advice = next(ADVICE[word] for word in ADVICE if word in model.proto.producer_name.lower())
    findings.if_none = (
        f"has no RNN, LSTM or GRU operator; if it was exported as separate products, {advice}"
    )
    nodes: dict[Place, Node] = {}
    used: set[str] = set()
    for scope in model.scopes:
        for index, proto in enumerate(scope.graph.node):
            if kind := _operator_name(proto):
                used.update(scope.ingredients(proto.input))
                nodes[(*scope.place, index)] = Node(proto, kind, scope, model.samples)
            elif re.search("LSTM|GRU|RNN", proto.op_type, re.IGNORECASE):
                operator = f"{proto.domain}.{proto.op_type}"
                findings.leave_out(proto.name or operator, f"{operator} is not a standard operator")
    wanted = {place: node.unknown_inputs() for place, node in nodes.items()}
    for place, seen in observe(model, wanted).items():
        nodes[place].seen = seen
    # Of two branches with one layer, that which ran knows more.
    for node in sorted(nodes.values(), key=lambda node: bool(node.seen.why_not)):
        with findings.attempt(node.name):
            findings.add(node.layer())
    _name_unrolled_layers(findings, model, used, advice)
