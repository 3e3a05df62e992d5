"""The layers found in a model. Whatever its format, each passes through `Findings.add`."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from .layers import MODES_BY_GATES, Layer, Tensors
from .messages import BadInput, Inexpressible, say

SIZE_KEYS = ("seq", "batch")
DIRECTIONS = {1: ("fwd", "rev"), 2: ("bi", "bi_sum")}


class Findings:
    def __init__(self, keys: dict[str, str] | None = None, nonlinearity: str = "") -> None:
        """The keys and the nonlinearity are the user's, for what the model does not say."""
        self.layers: list[Layer] = []
        self.if_none = "has no RNN layer"  # A reader may know better.
        self._keys, self._nonlinearity = keys or {}, nonlinearity
        self._used_keys: set[str] = set()
        self._any_left_out = self._any_assumed = False
        self._notes: dict[str, list[str]] = defaultdict(list)  # The layers that each is about.

    def add(self, layer: Layer) -> None:
        sizes = layer.sizes
        layer.keys.setdefault("mode", MODES_BY_GATES[sizes.gates][0])
        layer.keys.setdefault("dir", DIRECTIONS[sizes.directions][0])
        if layer.assumed:
            self._take_cell_keys(layer)
        self._take_size_keys(layer)
        layer.check_weights()
        for earlier in self.layers:
            if _repeats(layer, earlier):
                self.note(layer.name, f"it repeats '{earlier.name}', and is not written again")
                return
        layer.complete_inputs()
        if layer.run is not None:
            layer.outputs = layer.run(layer)
        for name, values in layer.outputs.items():
            if not np.isfinite(values).all():
                raise Inexpressible(f"its {name} holds NaN or infinity")
        self.layers.append(layer)
        for text in dict.fromkeys(layer.notes):
            self.note(layer.name, text)

    def _take_cell_keys(self, layer: Layer) -> None:
        """A layer takes those that its kind of cell has."""
        self._any_assumed = True
        gates, directions = layer.sizes.gates, layer.sizes.directions
        fits = {
            "mode": self._keys.get("mode") in MODES_BY_GATES[gates],
            "dir": self._keys.get("dir") in DIRECTIONS[directions],
            "activation": True,
            "gate_activation": gates > 1,
            "clip": True,
            "cell_clip": gates == 4,
        }
        taken = {key: value for key, value in self._keys.items() if fits.get(key)}
        self._used_keys |= taken.keys()
        if gates == 1 and (activation := taken.pop("activation", self._nonlinearity)):
            taken.setdefault("mode", f"rnn_{activation}")
        layer.keys |= taken
        if taken:
            return
        if gates == 1:
            layer.notes.append(
                "weights do not tell tanh from ReLU; tanh is assumed, unless you give mode=rnn_relu"
            )
        else:
            example = "mode=gru_classic" if layer.keys["mode"] == "gru" else "activation=relu"
            layer.notes.append(
                f"the file has weights but not the code that uses them, so {layer.assumed} is "
                f"assumed; for another cell, give keys such as gate_activation=hard_sigmoid or "
                f"{example}"
            )

    def _take_size_keys(self, layer: Layer) -> None:
        seq, batch = (int(self._keys.get(key, 0)) or getattr(layer, key) for key in SIZE_KEYS)
        self._used_keys.update(SIZE_KEYS)
        if (seq, batch) != (layer.seq, layer.batch):
            layer.seq, layer.batch = seq, batch
            layer.inputs.pop("x", None)
            if layer.inputs.pop("lengths", None) is not None:
                layer.notes.append("its lengths are for other sizes; sweep lengths=ragged")

    def note(self, name: str, text: str) -> None:
        self._notes[text].append(name)

    def leave_out(self, name: str, reason: str) -> None:
        self._any_left_out = True
        say(f"rnnbench: layer '{name}': left out: {reason}")

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        try:
            yield
        except Inexpressible as reason:
            self.leave_out(name, str(reason))

    def conclude(self) -> None:
        """Says each note once, or why there is nothing to write."""
        if not self.layers:
            raise BadInput(
                "none of its RNN layers can be expressed" if self._any_left_out else self.if_none
            )
        unused = [
            f"{key}={value}" for key, value in self._keys.items() if key not in self._used_keys
        ]
        if unused and self._any_assumed:
            raise BadInput(f"{unused[0]} fits none of the layers whose cell it leaves open")
        if unused:
            raise BadInput(f"describes its own cells, so leave {unused[0]} out")
        if self._nonlinearity and not self._any_assumed:
            say("rnnbench: --nonlinearity is ignored, since the model describes its own cells")
        for text, names in self._notes.items():
            more = f" and {len(names) - 1} more" if len(names) > 1 else ""
            say(f"rnnbench: layer '{names[0]}'{more}: {text}")


def _among(some: Tensors, others: Tensors) -> bool:
    return all(name in others and np.array_equal(some[name], others[name]) for name in some)


def _repeats(layer: Layer, earlier: Layer) -> bool:
    """Whether all that the model says of the layer is true of the earlier one."""
    return (
        layer.keys == earlier.keys
        and layer.has_state == earlier.has_state
        and layer.seq in (None, earlier.seq)
        and layer.batch in (None, earlier.batch)
        and layer.weights.keys() == earlier.weights.keys()
        and _among(layer.weights | layer.inputs, earlier.weights | earlier.inputs)
    )
