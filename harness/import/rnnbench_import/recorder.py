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

from .findings import Findings, note
from .modules import add_module, module_of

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
class Steps:
    """A cell's first calls, for as long as each takes the state that the last gave."""

    weights: dict[str, Tensor]
    initial: list[Tensor]
    latest: list[Tensor] = field(default_factory=list)
    inputs: list[Tensor] = field(default_factory=list)
    ended: bool = False

    def add(self, x: Tensor, state: State | None, result: State) -> None:
        if self.inputs and not self.ended:
            given = _parts(state)
            self.ended = not given or not all(map(torch.equal, given, self.latest))
        if not self.ended:
            self.inputs.append(_copy(x))
            self.latest = _parts(result)


class Recorder:
    def __init__(self, model: nn.Module | None) -> None:
        """Without a model, it takes every module that is called."""
        self._findings = Findings("called no RNN layer or cell of torch.nn")
        self._takes_all = model is None
        self._names: dict[nn.Module, str] = {}
        self._called: set[nn.Module] = set()
        self._steps: dict[nn.Module, Steps] = {}
        self._lock = threading.RLock()
        self._saving = False  # Saving a layer calls a copy of it.
        if model is not None:
            self._learn_names(model)

    def _learn_names(self, model: nn.Module, *_inputs: object) -> None:
        """An outer module is called first, so its names are the ones kept."""
        with self._lock:
            if model not in self._names and not self._saving:
                for name, module in model.named_modules():
                    self._names.setdefault(module, name or type(module).__name__)

    def _save_layer(
        self, module: nn.RNNBase, x: Tensor | PackedSequence, state: State | None
    ) -> None:
        name, lengths = self._names[module], None
        if isinstance(x, PackedSequence):
            x, lengths = pad_packed_sequence(x, module.batch_first)
        if x.numel() == 0:
            return
        self._called.add(module)
        with self._findings.attempt(name):
            add_module(self._findings, name, module, x, state, lengths)
            if module.training and module.dropout > 0:
                note(name, "its dropout is not imported")

    def _record(self, module: nn.Module, x: Any, state: Any, result: Any) -> None:
        if self._takes_all:
            self._learn_names(module)
        if module not in self._names:
            return
        if isinstance(module, nn.RNNBase):
            if module not in self._called:
                self._save_layer(module, x, state)
        elif x.numel() > 0:
            if module not in self._called:
                names = CELL_WEIGHTS if module.bias else CELL_WEIGHTS[:2]
                weights = {name: _copy(getattr(module, name)) for name in names}
                self._steps[module] = Steps(weights, _parts(state))
                self._called.add(module)
            self._steps[module].add(x, state, result)

    def _watched(self, forward: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(forward)
        def watched(module: nn.Module, input: Any, hx: Any = None) -> Any:
            result = forward(module, input, hx)
            with self._lock:
                if not self._saving:
                    with patch.object(self, "_saving", True):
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

    def _save_cell(self, cell: nn.Module, steps: Steps) -> None:
        module = module_of(steps.weights, getattr(cell, "nonlinearity", ""))
        initial = [part.unsqueeze(0) for part in steps.initial]
        x = torch.stack(steps.inputs)
        add_module(self._findings, self._names[cell], module, x, initial)

    def finish(self) -> Findings:
        for cell, steps in self._steps.items():
            with self._findings.attempt(self._names[cell]):
                self._save_cell(cell, steps)
        for module, name in self._names.items():
            reason = None if module in self._called else _why_unseen(module)
            if reason is not None:
                self._findings.leave_out(name, reason)
        return self._findings


def _why_unseen(module: nn.Module) -> str | None:
    """None for a module that is no RNN layer, or only wraps one."""
    if isinstance(module, LAYERS + CELLS):
        return "torch.nn's own forward was never called on it"
    is_scripted = isinstance(module, torch.jit.ScriptModule)
    kind = str(module.original_name) if is_scripted else type(module).__name__
    if not LIKE_A_LAYER.search(kind) or any(map(_why_unseen, module.children())):
        return None
    if is_scripted:
        return "TorchScript hides its calls; import the model's state_dict()"
    return f"{type(module).__module__}.{kind} is not one of torch.nn's float layers"
