"""The torch plugin on a mock device: the CPU under another name, with an allocator that keeps
CUDA's statistics. HOARD is the bytes that each forward holds there for a moment, beside its own."""

from __future__ import annotations

import os
import runpy
import weakref
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves


class Allocator(TorchDispatchMode):
    """Counts each storage that an operator makes, for as long as it lives."""

    current = peak = 0

    def __torch_dispatch__(self, operator: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = operator(*args, **(kwargs or {}))
        known = {id(storage) for storage in storages_in((args, kwargs))}
        for storage in storages_in(result):
            if id(storage) not in known:
                known.add(id(storage))
                self.add(storage.nbytes())
                weakref.finalize(storage, self.add, -storage.nbytes())
        return result

    def add(self, size: int) -> None:
        self.current += size
        self.peak = max(self.peak, self.current)

    def memory_stats(self, _: torch.device) -> dict[str, int]:
        return {"requested_bytes.all.current": self.current, "requested_bytes.all.peak": self.peak}

    def reset_peak_memory_stats(self, _: torch.device) -> None:
        self.peak = self.current


def storages_in(tree: Any) -> list[torch.UntypedStorage]:
    return [leaf.untyped_storage() for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


with mock.patch("torch.device", lambda _: SimpleNamespace(type="mock")):
    source = Path(__file__).parents[3] / "impls/torch/plugin.py"
    Real: Any = runpy.run_path(str(source))["Plugin"]
Real.open.__globals__["DEVICE"] = torch.device("cpu")

allocator = Allocator()
allocator.__enter__()
to = torch.Tensor.to
torch.Tensor.to = lambda tensor, *where, **how: to(tensor, *where, **how | {"copy": True})
torch.get_device_module = lambda _: allocator
torch.accelerator.synchronize = lambda _: None


class Plugin(Real):
    def forward(self, call: SimpleNamespace) -> None:
        hoard = torch.empty(int(os.environ.get("HOARD", "0")), dtype=torch.uint8)
        super().forward(call)
        del hoard
