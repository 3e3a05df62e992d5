"""Reads ONNX's RNN, LSTM and GRU operators. One node is one layer."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import onnx

from .findings import (
    DEFAULT_BATCH,
    DEFAULT_SEQ,
    Findings,
    Inexpressible,
    note,
    note_conversion,
)
from .onnx_graphs import STANDARD_DOMAINS, Scope, load_scopes

if TYPE_CHECKING:
    from .findings import Array

INPUTS = ("X", "W", "R", "B", "sequence_lens", "initial_h", "initial_c", "P")
DIRECTIONS = {b"forward": "fwd", b"reverse": "rev", b"bidirectional": "bi"}
FLOAT_TYPES = ("float32", "float16", "bfloat16", "float64")
PEEPHOLE_ORDER = [0, 2, 1]  # From i, o, f.
HARD_SIGMOIDS = {"hard_sigmoid": 1 / 5, "hard_sigmoid_6": 1 / 6}
LEAST_CLIP, MOST_CLIP = 1e-6, 1e30  # One above that stands for none.
MOST_INPUT_VALUES = 1 << 28
INSTEAD = "import the PyTorch checkpoint or, unless it is a cell, export with dynamo=False"


@dataclass(frozen=True)
class Operator:
    gate_order: list[int]  # Where ONNX keeps each of PyTorch's gates.
    cells: dict[tuple[str, ...], str]  # Case words, by the activations but the gates'.


# The default activations come first.
OPERATORS = {
    "RNN": Operator([0], {("tanh",): "mode=rnn_tanh", ("relu",): "mode=rnn_relu"}),
    "LSTM": Operator(
        [0, 2, 3, 1], {("tanh", "tanh"): "mode=lstm", ("relu", "relu"): "mode=lstm activation=relu"}
    ),
    "GRU": Operator([1, 0, 2], {("tanh",): "mode=gru", ("relu",): "mode=gru activation=relu"}),
}


class Node:
    def __init__(self, name: str, node: onnx.NodeProto, scope: Scope) -> None:
        self.name, self._scope = name, scope
        self._operator = OPERATORS[node.op_type]
        self._inputs = {
            role: value for role, value in zip(INPUTS, node.input, strict=False) if value
        }
        self._attributes: dict[str, Any] = {
            item.name: onnx.helper.get_attribute_value(item) for item in node.attribute
        }
        self._direction = DIRECTIONS.get(self._attributes.get("direction", b"forward"))
        self._directions = 2 if self._direction == "bi" else 1
        self._batch_first = bool(self._attributes.get("layout"))
        self._stored_types: set[str] = set()

    def _constant(self, role: str) -> Array | None:
        name = self._inputs.get(role, "")
        return self._scope.constant(name) if self._scope.is_constant(name) else None

    def _weights(self, role: str, *shape: int | None) -> Array:
        values = self._constant(role)
        if values is None:
            raise Inexpressible(f"its {role} is not known until the model runs")
        if values.dtype.name not in FLOAT_TYPES:
            raise Inexpressible(f"its {role} is {values.dtype.name}, not floating-point")
        self._stored_types.add(values.dtype.name)
        return _shaped(role, values, (self._directions, *shape)).astype(np.float32)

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

    def _activations(self) -> str:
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
            return f"{cells[others]} gate_activation={self._hard_sigmoid()}"
        return cells[others]

    def _cell(self) -> str:
        """The case words for the mode and its options."""
        if self._attributes.get("input_forget"):
            raise Inexpressible("input_forget has no equivalent here")
        if self._direction is None:
            raise Inexpressible("its direction is not one of ONNX's")
        words = self._activations()
        if not self._attributes.get("linear_before_reset"):
            words = words.replace("mode=gru", "mode=gru_classic")
        clip = np.float32(self._attributes.get("clip", np.inf))
        if not clip >= LEAST_CLIP:
            raise Inexpressible(f"its clip of {clip!s} is below {LEAST_CLIP}")
        return f"{words} clip={clip!s}" if clip < MOST_CLIP else words

    def _parameters(self) -> dict[str, Array]:
        order = self._operator.gate_order
        hidden = self._attributes.get("hidden_size")
        hidden = hidden or self._weights("R", None, None).shape[2]
        rows = len(order) * hidden
        stacked = {
            "weight_ih": self._weights("W", rows, None),
            "weight_hh": self._weights("R", rows, hidden),
        }
        if "B" in self._inputs:
            halves = np.split(self._weights("B", 2 * rows), 2, axis=1)
            stacked["bias_ih"], stacked["bias_hh"] = halves
        for name, values in stacked.items():
            gates = np.split(values, len(order), axis=1)
            stacked[name] = np.concatenate([gates[gate] for gate in order], axis=1)
        if "P" in self._inputs:
            peepholes = self._weights("P", 3 * hidden).reshape(-1, 3, hidden)
            stacked["weight_peephole"] = peepholes[:, PEEPHOLE_ORDER]
        return {
            name + suffix: one
            for name, values in stacked.items()
            for suffix, one in zip(("_l0", "_l0_reverse"), values, strict=False)
        }

    def _time_major(self, role: str) -> Array | None:
        values = self._constant(role)
        if values is None or not self._batch_first or values.ndim != 3:
            return values
        return values.swapaxes(0, 1)

    def _made_up_inputs(self, width: int, hidden: int) -> dict[str, Array]:
        """Sizes, states and lengths are the model's as far as it fixes them."""
        seq, batch = (*self._scope.sizes(self._inputs.get("X", "")), 0, 0)[:2]
        if self._batch_first:
            seq, batch = batch, seq
        states = {
            name: self._time_major(role)
            for name, role in (("h0", "initial_h"), ("c0", "initial_c"))
            if role in self._inputs
        }
        lengths = self._constant("sequence_lens")
        for state in states.values():
            if state is not None and state.ndim == 3 and batch <= 0:
                batch = state.shape[1]
        if lengths is not None:
            seq = seq if seq > 0 else int(lengths.max(initial=0))
            batch = batch if batch > 0 else lengths.size
        if min(seq, batch) <= 0:
            seq = seq if seq > 0 else DEFAULT_SEQ
            batch = batch if batch > 0 else DEFAULT_BATCH
            note(self.name, f"its sizes are dynamic; seq={seq} batch={batch} stands in")
        if seq * batch * max(width, hidden) > MOST_INPUT_VALUES:
            raise Inexpressible(f"seq={seq} batch={batch} needs over 1 GiB a tensor")

        random = np.random.default_rng(0)
        inputs = {"x": random.standard_normal((seq, batch, width), np.float32)}
        shape = (self._directions, batch, hidden)
        for name, state in states.items():
            values = np.zeros(shape) if state is None else _shaped(name, state, shape)
            inputs[name] = values.astype(np.float32)
        if lengths is not None:
            if lengths.min(initial=0) < 0 or lengths.max(initial=0) > seq:
                raise Inexpressible(f"its sequence_lens are not from 0 to {seq}")
            inputs["lengths"] = _shaped("lengths", lengths, (batch,)).astype(np.int32)
        elif "sequence_lens" in self._inputs:
            note(self.name, "it takes lengths, as the sweep lengths=ragged would")
        return inputs

    def add_to(self, findings: Findings) -> None:
        cell, parameters = self._cell(), self._parameters()
        width = parameters["weight_ih_l0"].shape[1]
        hidden = parameters["weight_hh_l0"].shape[1]
        inputs = self._made_up_inputs(width, hidden)
        seq, batch, _ = inputs["x"].shape
        case = (
            f"{cell} dir={self._direction} input={width} hidden={hidden} "
            f"{'peephole=1 ' if 'P' in self._inputs else ''}seq={seq} batch={batch}"
        )
        findings.add(self.name, case, parameters | inputs)
        note_conversion(self.name, self._stored_types)
        if self._batch_first:
            note(self.name, "it is batch-first, as the sweep layout=ntc would be")


def _shaped(role: str, values: Array, shape: tuple[int | None, ...]) -> Array:
    """None stands for any size."""
    if values.ndim != len(shape) or any(
        found == 0 or wanted not in (None, found)
        for found, wanted in zip(values.shape, shape, strict=True)
    ):
        wanted_text = ", ".join(str(size or "any") for size in shape)
        raise Inexpressible(f"its {role} has shape {list(values.shape)}, not [{wanted_text}]")
    return values


def _name_unrolled_layers(findings: Findings, scopes: list[Scope], used: set[str]) -> None:
    """PyTorch's exporters turn cells into plain products, but keep their weights' names."""
    for scope in scopes:
        for tensor in scope.graph.initializer:
            found = re.fullmatch(r"(.*?)\.?weight_hh(_l0)?", tensor.name)
            if found and tensor.name not in used:
                findings.leave_out(
                    found[1] or tensor.name,
                    f"it was exported as separate products; {INSTEAD}",
                )


def read_onnx(path: Path) -> Findings:
    findings = Findings(
        f"has no RNN, LSTM or GRU operator; if it was exported as separate products, {INSTEAD}"
    )
    scopes = load_scopes(path)
    used: set[str] = set()
    for scope in scopes:
        for node in scope.graph.node:
            name = node.name or node.op_type
            if node.domain in STANDARD_DOMAINS and node.op_type in OPERATORS:
                used.update(scope.ingredients(node.input))
                with findings.attempt(name):
                    Node(name, node, scope).add_to(findings)
            elif re.search("LSTM|GRU|RNN", node.op_type, re.IGNORECASE):
                operator = f"{node.domain}.{node.op_type}"
                findings.leave_out(name, f"{operator} is not a standard operator")
    _name_unrolled_layers(findings, scopes, used)
    return findings
