"""One RNN layer, as the reader of any format describes it, and what makes it a whole case."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .messages import Inexpressible

Array: TypeAlias = NDArray[Any]
Tensors: TypeAlias = dict[str, Array]

BFLOAT16 = np.dtype([("bfloat16", np.uint16)])  # NumPy has no such type of its own.
MODES_BY_GATES = {1: ("rnn_tanh", "rnn_relu"), 3: ("gru", "gru_classic"), 4: ("lstm",)}
DIRECTION_SUFFIXES = ("", "_reverse")
DEFAULT_SEQ, DEFAULT_BATCH = 25, 1
MOST_INPUT_VALUES = 1 << 28
LEAST_CLIP, MOST_CLIP = 1e-6, 1e30  # One above that stands for none.
# A case line leaves these out.
DEFAULT_KEYS = {
    "activation": "tanh",
    "gate_activation": "sigmoid",
    "clip": "0",
    "cell_clip": "0",
    "layers": "1",
    "proj": "0",
    "peephole": "0",
}
DEQUANTISED = "its weights were dequantised to f32; sweep dtype=int8 to time them as int8"


@dataclass(frozen=True)
class Sizes:
    gates: int
    layers: int
    directions: int
    input: int
    hidden: int
    proj: int


@dataclass
class Layer:
    name: str
    weights: Tensors  # With the names, layout and gate order of a tensor file.
    keys: dict[str, str] = field(default_factory=dict)  # Those that the weights do not give.
    assumed: str = ""  # What was assumed of a cell that the file does not describe.
    seq: int | None = None  # None where the model leaves it open.
    batch: int | None = None
    has_state: bool = True
    inputs: Tensors = field(default_factory=dict)  # Of x, h0, c0 and lengths, those it fixes.
    notes: list[str] = field(default_factory=list)
    # Gives the framework's outputs, once the layer is complete.
    run: Callable[[Layer], Tensors] | None = None
    outputs: Tensors = field(default_factory=dict)

    @property
    def sizes(self) -> Sizes:
        _, width = self._matrix_shape("weight_ih_l0")
        rows, hidden = self._matrix_shape("weight_hh_l0")
        proj = 0
        if "weight_hr_l0" in self.weights:
            proj, hidden = self._matrix_shape("weight_hr_l0")
        if rows % hidden != 0 or rows // hidden not in ((4,) if proj else MODES_BY_GATES):
            raise Inexpressible(
                f"{rows} rows of weights for {hidden} units are not those of an RNN, GRU or LSTM"
            )
        layers = 1
        while f"weight_ih_l{layers}" in self.weights:
            layers += 1
        directions = 2 if any(name.endswith("_reverse") for name in self.weights) else 1
        return Sizes(rows // hidden, layers, directions, width, hidden, proj)

    @property
    def options(self) -> dict[str, str]:
        """The keys of the cell, beyond its mode, that are not at their defaults."""
        names = ("activation", "gate_activation", "clip", "cell_clip")
        return _without_defaults({name: self.keys[name] for name in names if name in self.keys})

    @property
    def case(self) -> str:
        sizes = self.sizes
        words = {
            "mode": self.keys["mode"],
            **self.options,
            "layers": sizes.layers,
            "dir": self.keys["dir"],
            "input": sizes.input,
            "hidden": sizes.hidden,
            "proj": sizes.proj,
            "peephole": int("weight_peephole_l0" in self.weights),
            "seq": self.seq,
            "batch": self.batch,
        }
        return " ".join(f"{key}={value}" for key, value in _without_defaults(words).items())

    def _matrix_shape(self, name: str) -> tuple[int, int]:
        if name not in self.weights:
            raise Inexpressible(f"its {name} is missing")
        rows, columns = shaped(name, self.weights[name], (None, None)).shape
        return rows, columns

    def _weight_shapes(self) -> dict[str, tuple[int, ...]]:
        sizes = self.sizes
        rows, output = sizes.gates * sizes.hidden, sizes.proj or sizes.hidden
        joined = 2 * output if self.keys["dir"] == "bi" else output
        shapes: dict[str, tuple[int, ...]] = {}
        for level in range(sizes.layers):
            one: dict[str, tuple[int, ...]] = {
                "weight_ih": (rows, joined if level else sizes.input),
                "weight_hh": (rows, output),
            }
            if any(name.startswith("bias") for name in self.weights):
                one |= {"bias_ih": (rows,), "bias_hh": (rows,)}
            if sizes.proj:
                one["weight_hr"] = (sizes.proj, sizes.hidden)
            if "weight_peephole_l0" in self.weights and sizes.gates == 4:
                one["weight_peephole"] = (3, sizes.hidden)
            for suffix in DIRECTION_SUFFIXES[: sizes.directions]:
                shapes |= {f"{name}_l{level}{suffix}": shape for name, shape in one.items()}
        return shapes

    def check_weights(self) -> None:
        """They must make one network. It leaves them in f32."""
        shapes = self._weight_shapes()
        for name in sorted(shapes.keys() ^ self.weights.keys()):
            problem = "is missing" if name in shapes else "does not fit its other weights"
            raise Inexpressible(f"its {name} {problem}")
        stored = {_type_name(values) for values in self.weights.values()}
        self.weights = {
            name: as_f32(name, shaped(name, self.weights[name], shape))
            for name, shape in shapes.items()
        }
        for name in sorted(stored - {"float32"}):
            how = "rounded" if name == "float64" else "widened exactly"
            self.notes.append(f"its {name} weights are {how} to f32")

    def complete_inputs(self) -> None:
        """Makes up what the model does not fix, the same in every import."""
        sizes = self.sizes
        seq, batch = self.seq or DEFAULT_SEQ, self.batch or DEFAULT_BATCH
        stand_ins = [f"seq={seq}"] * (not self.seq) + [f"batch={batch}"] * (not self.batch)
        if stand_ins:
            self.notes.append(f"the model leaves a size open, so {' '.join(stand_ins)} stands in")
        self.seq, self.batch = seq, batch
        if seq * batch * max(sizes.input, sizes.hidden) > MOST_INPUT_VALUES:
            raise Inexpressible(f"seq={seq} batch={batch} needs over 1 GiB a tensor")

        random = np.random.default_rng(0)
        cells = sizes.layers * sizes.directions
        shapes = {"x": (seq, batch, sizes.input)}
        if self.has_state:
            shapes["h0"] = (cells, batch, sizes.proj or sizes.hidden)
            if sizes.gates == 4:
                shapes["c0"] = (cells, batch, sizes.hidden)
        for name, shape in shapes.items():
            # States of zeros would let a kernel pass one step without reading weight_hh.
            values = random.standard_normal(shape, np.float32)
            if name == "h0":
                values = np.clip(values / 2, -1, 1)
            if name in self.inputs:
                given = shaped(name, self.inputs[name], (shape[0], None, shape[2]))
                values = given[:, np.arange(batch) % given.shape[1]]
            self.inputs[name] = as_f32(name, values)
        if "lengths" in self.inputs:
            lengths = shaped("lengths", self.inputs["lengths"], (batch,))
            if lengths.min() < 0 or lengths.max() > seq:
                raise Inexpressible(f"its lengths are not from 0 to {seq}")
            self.inputs["lengths"] = lengths.astype(np.int32)


def _without_defaults(keys: dict[str, Any]) -> dict[str, str]:
    return {key: str(value) for key, value in keys.items() if DEFAULT_KEYS.get(key) != str(value)}


def _type_name(values: Array) -> str:
    return "bfloat16" if values.dtype == BFLOAT16 else str(values.dtype.name)


def as_f32(name: str, values: Array) -> Array:
    if _type_name(values) not in ("float32", "float16", "bfloat16", "float64"):
        raise Inexpressible(f"its {name} is {values.dtype.name}, not floating-point")
    if values.dtype == BFLOAT16:
        values = (values["bfloat16"].astype(np.uint32) << 16).view(np.float32)
    with np.errstate(over="ignore"):
        values = values.astype(np.float32, order="C")
    if not np.isfinite(values).all():
        raise Inexpressible(f"its {name} holds NaN or infinity")
    return values


def shaped(name: str, values: Array, shape: tuple[int | None, ...]) -> Array:
    """Gives the values if they have that shape, in which None stands for any size."""
    if values.ndim != len(shape) or any(
        found == 0 or wanted not in (None, found)
        for found, wanted in zip(values.shape, shape, strict=True)
    ):
        wanted_text = ", ".join(str(size or "any") for size in shape)
        raise Inexpressible(f"its {name} has shape {list(values.shape)}, not [{wanted_text}]")
    return values


def in_gate_order(values: Array, order: tuple[int, ...]) -> Array:
    """`order` says where each of a tensor file's gates lies along the first axis."""
    gates = np.split(values, len(order))
    return np.concatenate([gates[gate] for gate in order])


def by_direction(*directions: Tensors) -> Tensors:
    """Names the weights of one layer, from those of its one or two directions."""
    return {
        f"{name}_l0{suffix}": values
        for suffix, weights in zip(DIRECTION_SUFFIXES, directions, strict=False)
        for name, values in weights.items()
    }


def clip_text(name: str, bound: float) -> str:
    """A bound as a case line has it."""
    if not bound >= LEAST_CLIP:
        raise Inexpressible(f"its {name} of {bound:g} is below {LEAST_CLIP}")
    return str(np.float32(bound)) if bound < MOST_CLIP else "0"
