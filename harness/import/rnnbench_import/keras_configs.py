"""Reads the JSON in which Keras 2 and 3 describe a model: its recurrent layers and their sizes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from .messages import Inexpressible

Json: TypeAlias = dict[str, Any]
BatchAndSeq: TypeAlias = tuple[int | None, int | None]

UNKNOWN: BatchAndSeq = (None, None)
OWN_CELL = re.compile(r"(CuDNN)?(?P<kind>LSTM|GRU|SimpleRNN)(Cell)?")
RECURRENT = re.compile(r"(CuDNN)?(LSTM|GRU|SimpleRNN|RNN)|ConvLSTM\dD")
KEEPS_STEPS = re.compile(
    r"(CuDNN)?(LSTM|GRU|SimpleRNN|RNN)|Bidirectional|TimeDistributed|InputLayer|Embedding|Dense"
    r"|.*Dropout.*|.*Normalization|Activation|.*ReLU|ELU|Masking|GaussianNoise|Add|Multiply"
)


@dataclass(frozen=True)
class Described:
    """One recurrent cell of the model."""

    names: tuple[str, ...]  # Of its layer, after those of the models and wrappers around that.
    path: str  # Where a .keras file keeps its weights.
    layer: Json
    cell: Json  # The layer itself, unless that is a generic RNN.
    sizes: BatchAndSeq
    is_given_state: bool
    trainable: bool
    merge_mode: str | None = None  # Inside a Bidirectional.

    def keys(self, version: int) -> dict[str, str]:
        """Its case keys; none for a cell of the user's own."""
        found = OWN_CELL.fullmatch(self.cell["class_name"])
        if not found:
            return {}
        options = self.cell["config"]
        keys = {"dir": "rev" if self.layer["config"].get("go_backwards") else "fwd"}
        activation = _activation(options, "activation", ("tanh", "relu"))
        if found["kind"] == "SimpleRNN":
            return keys | {"mode": f"rnn_{activation}"}
        gate = _activation(options, "recurrent_activation", ("sigmoid", "hard_sigmoid"))
        if gate == "hard_sigmoid" and version >= 3:
            gate = "hard_sigmoid_6"
        is_classic = found["kind"] == "GRU" and not options.get("reset_after")
        mode = "gru_classic" if is_classic else found["kind"].lower()
        return keys | {"mode": mode, "activation": activation, "gate_activation": gate}

    @property
    def has_state(self) -> bool:
        return self.is_given_state or bool(self.layer["config"].get("stateful"))


def _activation(options: Json, option: str, known: tuple[str, ...]) -> str:
    name = options.get(option, known[0])
    if name not in known:
        shown = name.get("class_name", name) if isinstance(name, dict) else name
        raise Inexpressible(f"its {option}, {shown}, has no equivalent here")
    return str(name)


def _snake_case(name: str) -> str:
    name = re.sub(r"(.)([A-Z][a-z]+)", r"\1_\2", re.sub(r"\W+", "", name))
    return re.sub(r"([a-z])([A-Z])", r"\1_\2", name).lower()


def _with_paths(layers: list[Json], folder: str) -> Iterator[tuple[Json, str]]:
    """A .keras file names the members of a list by their classes: lstm, lstm_1."""
    counts: Counter[str] = Counter()
    for layer in layers:
        stem = _snake_case(layer["class_name"])
        yield layer, f"{folder}{stem}_{counts[stem]}/" if counts[stem] else f"{folder}{stem}/"
        counts[stem] += 1


def _sources(value: object) -> list[str]:
    """The layers whose outputs are named in the record of a call."""
    if isinstance(value, list) and len(value) >= 3 and isinstance(value[0], str):
        return [value[0], *_sources(value[3:])]
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key != "mask"]
    return [name for item in value for name in _sources(item)] if isinstance(value, list) else []


def _stated_sizes(layer: Json) -> BatchAndSeq | None:
    options = layer["config"]
    shape = (
        (layer.get("build_config") or {}).get("input_shape")
        or options.get("batch_input_shape")
        or options.get("batch_shape")
    )
    if isinstance(shape, dict):
        shape = shape.get("items")
    if isinstance(shape, list) and isinstance(shape[0], list):  # With the shapes of its states.
        shape = shape[0]
    return (shape[0], shape[1]) if isinstance(shape, list) and len(shape) > 1 else None


def _sizes_after(layer: Json, sizes: BatchAndSeq) -> BatchAndSeq:
    """Keras 2's HDF5 files give only the shape of the model's input."""
    kind, options, (batch, seq) = layer["class_name"], layer["config"], sizes
    if KEEPS_STEPS.fullmatch(kind) or (kind == "Concatenate" and options["axis"] == -1):
        return sizes
    if kind == "RepeatVector":
        return batch, options["n"]
    if kind == "Reshape" and options["target_shape"][0] > 0:
        return batch, options["target_shape"][0]
    slides = kind in ("Conv1D", "MaxPooling1D", "AveragePooling1D")
    if slides and seq and options.get("data_format") != "channels_first":
        window = (options.get("kernel_size") or options["pool_size"])[0]
        if options["padding"] == "valid":
            seq -= (window - 1) * options.get("dilation_rate", [1])[0]
        return batch, -(-seq // options["strides"][0])
    return batch, None


def _members(model: Described) -> Iterator[Described]:
    config = model.layer["config"]
    outputs: dict[str, BatchAndSeq] = {}
    previous = model.sizes
    layers = config if isinstance(config, list) else config["layers"]
    for layer, path in _with_paths(layers, f"{model.path}layers/"):
        name = layer["config"].get("name", "")
        sources = _sources(layer.get("inbound_nodes", [])[:1])
        sizes = _stated_sizes(layer) or (outputs.get(sources[0], UNKNOWN) if sources else previous)
        previous = outputs[name] = _sizes_after(layer, sizes)
        names = (*model.names, name)
        yield Described(names, path, layer, layer, sizes, len(sources) > 1, model.trainable)


def _parts(whole: Described) -> list[Described]:
    """The layers of a model, or what a wrapper holds."""
    kind, config = whole.layer["class_name"], whole.layer["config"]
    if isinstance(config, list) or isinstance(config.get("layers"), list):
        return list(_members(whole))
    if kind == "TimeDistributed":
        inner = config["layer"]
        return [replace(whole, path=f"{whole.path}layer/", layer=inner, cell=inner, sizes=UNKNOWN)]
    if kind != "Bidirectional":
        return []
    forward = config["layer"]
    turned = forward["config"] | {"go_backwards": not forward["config"].get("go_backwards")}
    backward = config.get("backward_layer") or forward | {"config": turned}
    merged = replace(whole, merge_mode=config.get("merge_mode") or "separate")
    return [
        replace(merged, path=f"{whole.path}{side}_layer/", layer=layer, cell=layer)
        for side, layer in (("forward", forward), ("backward", backward))
    ]


def _cells(whole: Described) -> Iterator[Described]:
    config = whole.layer["config"]
    if isinstance(config, dict) and not config.get("trainable", True):
        whole = replace(whole, trainable=False)
    if not RECURRENT.fullmatch(whole.layer["class_name"]):
        for part in _parts(whole):
            yield from _cells(part)
        return
    cell = config.get("cell", whole.layer)
    if cell["class_name"] == "StackedRNNCells":
        for one, path in _with_paths(cell["config"]["cells"], f"{whole.path}cell/cells/"):
            yield replace(whole, path=f"{path}vars", cell=one)
    else:
        yield replace(whole, path=f"{whole.path}cell/vars", cell=cell)


def described_cells(model: Json) -> list[Described]:
    """In the order of the model's weights."""
    return list(_cells(Described((), "", model, model, UNKNOWN, False, True)))
