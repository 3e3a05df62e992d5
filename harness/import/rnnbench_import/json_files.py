"""Reads the JSON of audio models: RTNeural's, Neural Amp Modeler's, and GuitarML's state dicts."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .findings import Findings
from .keras_cells import Cell, add_cells
from .layers import Array, Layer
from .messages import Inexpressible
from .state_dicts import add_state_dict


def _array(numbers: list[Any]) -> Array:
    """These programs compute in f32, however many digits the text has."""
    with np.errstate(over="ignore"):
        return np.array(numbers, np.float32)


def _walk(value: object, name: str) -> Iterator[tuple[str, Any]]:
    yield name, value
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _walk(item, f"{name}.{key}" if name else str(key))


def _add_rtneural_layer(findings: Findings, name: str, layer: dict[str, Any]) -> None:
    """The weights are Keras's. The state is carried from sample to sample."""
    cell = Cell(name, [_array(part) for part in layer["weights"]])
    if layer.get("activation", "") not in ("", "tanh"):
        cell.notes.append(f"it says {layer['activation']}, but has tanh, as in RTNeural")
    add_cells(findings, [cell])


def _add_nam_lstm(findings: Findings, name: str, model: dict[str, Any]) -> None:
    """One list holds each layer's joined matrix, bias and learned h and c, and then the head."""
    config, rest = model["config"], _array(model["weights"])
    width, hidden = config["input_size"], config["hidden_size"]
    layer = Layer(name, {})
    states = []
    for level in range(config["num_layers"]):
        ends = np.cumsum([4 * hidden * (width + hidden), 4 * hidden, hidden, hidden])
        if rest.size < ends[-1]:
            raise Inexpressible("it has too few weights for its sizes")
        matrix, bias, h, c, rest = np.split(rest, ends)
        matrix = matrix.reshape(4 * hidden, -1)
        layer.weights |= {
            f"weight_ih_l{level}": matrix[:, :width],
            f"weight_hh_l{level}": matrix[:, width:],
            f"bias_ih_l{level}": bias,
            f"bias_hh_l{level}": np.zeros_like(bias),
        }
        states.append((h, c))
        width = hidden
    if rest.size != config.get("out_channels", 1) * (hidden + 1):
        raise Inexpressible(f"{rest.size} weights are left for its head, which does not fit")
    layer.inputs["h0"], layer.inputs["c0"] = np.array(states).swapaxes(0, 1)[:, :, None]
    findings.add(layer)


def read(path: Path, findings: Findings) -> None:
    findings.if_none = "has no GRU or LSTM weights of RTNeural, GuitarML or Neural Amp Modeler"
    values = dict(_walk(json.loads(path.read_bytes()), ""))
    if isinstance(values.get("architecture"), str):
        findings.if_none = f"has no LSTM: its architecture is {values['architecture']}"
    for place, value in values.items():
        if isinstance(value, dict) and "weights" in value:
            name = place or path.stem
            with findings.attempt(name):
                if value.get("architecture") in ("LSTM", "CatLSTM"):
                    _add_nam_lstm(findings, name, value)
                elif value.get("type") in ("gru", "lstm"):
                    _add_rtneural_layer(findings, f"{name}.{value['type']}", value)

    def describe(layer: Layer, _prefix: str) -> None:
        if values.get("model_data.unit_type") in (
            "LSTM",
            "GRU",
        ):  # GuitarML names torch.nn's class.
            layer.assumed = ""

    names = [name for name, value in values.items() if isinstance(value, list)]
    add_state_dict(findings, path.stem, names, lambda name: _array(values[name]), describe)
