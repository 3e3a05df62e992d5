"""Reads TFLite's fused LSTM operators. One operator is one layer."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from flatbuffers import number_types as types

from .findings import Findings
from .layers import DEQUANTISED, Array, Layer, Tensors, by_direction, clip_text
from .messages import Inexpressible
from .tflite_graphs import Operator, read_operators

ACTIVATIONS = ("none", "relu", "relu_n1_to_1", "relu6", "tanh", "sign_bit")
# Where a direction's inputs lie. The gates are in a tensor file's order.
GATES = {"weight_ih": range(1, 5), "weight_hh": range(5, 9), "bias_ih": range(12, 16)}
PEEPHOLES, PROJECTION, PROJECTION_BIAS, INPUTS_OF_A_DIRECTION = range(9, 12), 16, 17, 17
PLAIN_RNNS = (24, 35, 46)


@dataclass(frozen=True)
class Kind:
    directions: int
    time_major_field: int | None  # Among its options; None if it takes one step.
    lacking: str  # What its last inputs are for, which no case has.
    first_lacking_input: int


KINDS = {
    16: Kind(1, None, "layer normalisation", 20),  # LSTM
    44: Kind(1, 3, "layer normalisation", 20),  # UNIDIRECTIONAL_SEQUENCE_LSTM
    52: Kind(2, 4, "an auxiliary input", 39),  # BIDIRECTIONAL_SEQUENCE_LSTM
}


def _direction(operator: Operator, start: int) -> Tensors:
    def given(places: range) -> list[Array]:
        return [operator.inputs[start + place].values() for place in places]

    if start + GATES["weight_ih"][0] not in operator.inputs:
        raise Inexpressible("its coupled input and forget gates (CIFG) have no equivalent here")
    weights = {name: np.concatenate(given(places)) for name, places in GATES.items()}
    weights["bias_hh"] = np.zeros_like(weights["bias_ih"])
    if start + PEEPHOLES[0] in operator.inputs:
        weights["weight_peephole"] = np.stack(given(PEEPHOLES))
    if projection := operator.inputs.get(start + PROJECTION):
        weights["weight_hr"] = projection.values()
    if (bias := operator.inputs.get(start + PROJECTION_BIAS)) and bias.values().any():
        raise Inexpressible("the bias of its projection has no equivalent here")
    return weights


def _layer(name: str, operator: Operator, kind: Kind) -> Layer:
    """Its states are variables that last from call to call, so they are made up."""
    options = operator.options
    if options is None or max(operator.inputs) < GATES["bias_ih"][-1]:
        raise Inexpressible("TFLite's 'basic' LSTM kernel is not read")
    if max(operator.inputs) >= kind.first_lacking_input:
        raise Inexpressible(f"it has {kind.lacking}, which has no equivalent here")
    starts = (side * INPUTS_OF_A_DIRECTION for side in range(kind.directions))
    layer = Layer(name, by_direction(*(_direction(operator, start) for start in starts)))

    activation = ACTIVATIONS[options.number(0, types.Int8Flags)]
    if activation not in ("tanh", "relu"):
        raise Inexpressible(f"its activation, {activation}, has no equivalent here")
    layer.keys["activation"] = activation
    cell_clip, projection_clip = (options.number(field, types.Float32Flags) for field in (1, 2))
    if cell_clip > 0:
        layer.keys["cell_clip"] = clip_text("cell_clip", cell_clip)
    if projection_clip > 0 and "weight_hr_l0" in layer.weights:
        raise Inexpressible("its proj_clip has no equivalent here")

    first, second = operator.inputs[0].fixed_sizes[:2]
    if kind.time_major_field is None:
        layer.seq, layer.batch = 1, first
    elif options.number(kind.time_major_field, types.BoolFlags, kind.directions == 2):
        layer.seq, layer.batch = first, second
    else:
        layer.seq, layer.batch = second, first
    if operator.inputs[1].is_quantised:
        layer.notes.append(DEQUANTISED)
    return layer


def read(path: Path, findings: Findings) -> None:
    findings.if_none = (
        "has no fused LSTM operator. The converter turns a GRU, and an LSTM that it cannot fuse, "
        "into separate products; import the Keras file that it was converted from"
    )
    for operator in read_operators(path.read_bytes()):
        name = operator.name.partition(";")[0]  # A fused operator has the names of all its parts.
        with findings.attempt(name):
            if operator.code in KINDS:
                findings.add(_layer(name, operator, KINDS[operator.code]))
            elif operator.code in PLAIN_RNNS:
                raise Inexpressible("TFLite's plain RNN operators are not read")
            elif re.search("LSTM|GRU|RNN", operator.custom_name, re.IGNORECASE):
                raise Inexpressible(f"{operator.custom_name} is not a built-in operator")
