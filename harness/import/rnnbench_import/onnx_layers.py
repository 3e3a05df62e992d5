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
MOST_INPUT_VALUES = 1 << 28
INSTEAD = "import the PyTorch checkpoint or, unless it is a cell, export with dynamo=False"


@dataclass(frozen=True)
class Operator:
    gate_order: list[int]  # Where ONNX keeps each of PyTorch's gates.
    modes: dict[tuple[str, ...], str]  # By activations, the default first.


OPERATORS = {
    "RNN": Operator([0], {("tanh",): "rnn_tanh", ("relu",): "rnn_relu"}),
    "LSTM": Operator([0, 2, 3, 1], {("sigmoid", "tanh", "tanh"): "lstm"}),
    "GRU": Operator([1, 0, 2], {("sigmoid", "tanh"): "gru"}),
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

    def _mode(self) -> str:
        if "clip" in self._attributes:
            raise Inexpressible("clip has no equivalent here")
        if self._attributes.get("input_forget"):
            raise Inexpressible("input_forget has no equivalent here")
        if self._direction is None:
            raise Inexpressible("its direction is not one of ONNX's")
        modes = self._operator.modes
        default = next(iter(modes))
        given = [name.decode(errors="replace") for name in self._attributes.get("activations", [])]
        # RNN's default lists two, also for one direction.
        names = tuple(name.lower() for name in given[: len(default) * self._directions])
        first = names[: len(default)] or default
        if first not in modes or names not in ((), first * self._directions):
            raise Inexpressible(f"the activations {', '.join(given)} have no equivalent here")
        if modes[first] == "gru" and not self._attributes.get("linear_before_reset"):
            return "gru_classic"
        return modes[first]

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
        mode, parameters = self._mode(), self._parameters()
        width = parameters["weight_ih_l0"].shape[1]
        hidden = parameters["weight_hh_l0"].shape[1]
        inputs = self._made_up_inputs(width, hidden)
        seq, batch, _ = inputs["x"].shape
        case = (
            f"mode={mode} dir={self._direction} input={width} hidden={hidden} "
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
