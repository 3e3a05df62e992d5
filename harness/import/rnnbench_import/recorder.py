"""Watches the calls of torch.nn's RNN layers and cells."""

import functools
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

import torch
from export_pytorch import State
from torch import Tensor, nn
from torch.nn.modules.module import register_module_forward_pre_hook
from torch.nn.utils.rnn import PackedSequence, pad_packed_sequence

from .findings import Findings
from .layers import Layer
from .modules import array_of, pytorch_outputs

LAYERS = (nn.LSTM, nn.GRU, nn.RNN)
CELLS = (nn.LSTMCell, nn.GRUCell, nn.RNNCell)
CELL_WEIGHTS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
LIKE_A_LAYER = re.compile(r"(LSTM|GRU|RNN)(Cell)?$")


def _copy(tensor: Tensor) -> Tensor:
    return tensor.detach().to("cpu", copy=True)


def _parts(state: State | None) -> list[Tensor]:
    given = [state] if isinstance(state, Tensor) else state or ()
    return [_copy(part) for part in given]


@dataclass
class Call:
    """What a layer got in one call, or a cell in calls that each took the last one's state."""

    weights: dict[str, Tensor]
    initial: list[Tensor]
    steps: list[Tensor]
    lengths: Tensor | None = None
    latest: list[Tensor] = field(default_factory=list)  # Of a cell whose steps have not ended.

    def is_blind(self) -> bool:
        """One step from zeros does not depend on weight_hh, as at the start of a stream."""
        return len(self.steps) == 1 and not any(part.any() for part in self.initial)

    def layer(self, name: str, module: nn.Module) -> Layer:
        x, states = torch.stack(self.steps), self.initial
        if isinstance(module, CELLS):
            states = [part.unsqueeze(0) for part in states]
        if x.dim() == 2:
            x, states = x.unsqueeze(1), [part.unsqueeze(1) for part in states]
        inputs = dict(zip(("x", "h0", "c0"), (x, *states), strict=False))
        if self.lengths is not None:
            inputs["lengths"] = self.lengths
        layer = Layer(
            name,
            {key: array_of(key, values) for key, values in self.weights.items()},
            seq=x.shape[0],
            batch=x.shape[1],
            has_state=bool(states),
            inputs={key: array_of(key, values) for key, values in inputs.items()},
            run=pytorch_outputs,
        )
        if isinstance(module, (nn.RNN, nn.RNNCell)):
            layer.keys["mode"] = f"rnn_{module.nonlinearity}"
        if states and self.is_blind():
            layer.inputs = {"x": layer.inputs["x"]}
            layer.notes.append("its one step began from zeros, so its states are made up")
        if isinstance(module, nn.RNNBase) and module.training and module.dropout > 0:
            layer.notes.append("its dropout is not imported")
        return layer


def _weights(module: nn.Module) -> dict[str, Tensor]:
    """Attributes, not state_dict(): pruning and weight norm keep other names there."""
    if isinstance(module, nn.RNNBase):
        return {name: _copy(getattr(module, name)) for name in module._flat_weights_names}
    names = CELL_WEIGHTS if module.bias else CELL_WEIGHTS[:2]
    return {f"{name}_l0": _copy(getattr(module, name)) for name in names}


class Recorder:
    def __init__(self, model: nn.Module | None) -> None:
        """Without a model, it takes every module that is called."""
        self._takes_all = model is None
        self._names: dict[nn.Module, str] = {}
        self._calls: dict[nn.Module, Call] = {}
        self._lock = threading.RLock()
        if model is not None:
            self._learn_names(model)

    def _learn_names(self, model: nn.Module, *_inputs: object) -> None:
        """An outer module is called first, so its names are the ones kept."""
        with self._lock:
            if model not in self._names:
                for name, module in model.named_modules():
                    self._names.setdefault(module, name or type(module).__name__)

    def _wants(self, module: nn.Module, state: State | None) -> bool:
        """The first call is kept, or in place of a blind one the first that has a state."""
        kept = self._calls.get(module)
        return kept is None or (kept.is_blind() and any(part.any() for part in _parts(state)))

    def _record_layer(
        self, module: nn.RNNBase, x: Tensor | PackedSequence, state: State | None
    ) -> None:
        if not self._wants(module, state):
            return
        lengths = None
        if isinstance(x, PackedSequence):
            x, lengths = pad_packed_sequence(x)
        elif module.batch_first and x.dim() == 3:
            x = x.transpose(0, 1)
        if x.numel() > 0:
            self._calls[module] = Call(_weights(module), _parts(state), list(_copy(x)), lengths)

    def _record_cell(self, cell: nn.Module, x: Tensor, state: State | None, result: State) -> None:
        kept = self._calls.get(cell)
        if kept is not None and kept.latest:
            given = _parts(state)
            goes_on = bool(given) and all(map(torch.equal, given, kept.latest))
            kept.latest = _parts(result) if goes_on else []
            if goes_on:
                kept.steps.append(_copy(x))
        if x.numel() > 0 and self._wants(cell, state):
            self._calls[cell] = Call(
                _weights(cell), _parts(state), [_copy(x)], None, _parts(result)
            )

    def _record(self, module: nn.Module, x: Any, state: Any, result: Any) -> None:
        if self._takes_all:
            self._learn_names(module)
        if module not in self._names:
            return
        if isinstance(module, nn.RNNBase):
            self._record_layer(module, x, state)
        else:
            self._record_cell(module, x, state, result)

    def _watched(self, forward: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(forward)
        def watched(module: nn.Module, input: Any, hx: Any = None) -> Any:
            result = forward(module, input, hx)
            with self._lock:
                self._record(module, input, hx, result)
            return result

        return watched

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Unlike a hook, this sees what a subclass passes on, and direct calls of forward."""
        with ExitStack() as stack:
            for kind in LAYERS + CELLS:
                watched = self._watched(kind.forward)
                stack.enter_context(patch.object(kind, "forward", watched))
            if self._takes_all:
                stack.enter_context(register_module_forward_pre_hook(self._learn_names))
            yield

    def finish(self) -> Findings:
        findings = Findings()
        findings.if_none = "called no RNN layer or cell of torch.nn"
        for module, name in self._names.items():
            if module in self._calls:
                with findings.attempt(name):
                    findings.add(self._calls[module].layer(name, module))
            elif reason := _why_unseen(module):
                findings.leave_out(name, reason)
        return findings


def _why_unseen(module: nn.Module) -> str | None:
    """None for a module that is no RNN layer, or only wraps one."""
    if isinstance(module, LAYERS + CELLS):
        return "torch.nn's own forward was never called on it"
    is_scripted = isinstance(module, torch.jit.ScriptModule)
    kind = str(module.original_name) if is_scripted else type(module).__name__
    if not LIKE_A_LAYER.search(kind) or any(map(_why_unseen, module.children())):
        return None
    if is_scripted:
        return "TorchScript hides its calls; import its saved file"
    return f"{type(module).__module__}.{kind} is not one of torch.nn's float layers"
