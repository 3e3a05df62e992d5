"""PyTorch's torch.nn.RNN, LSTM and GRU. What is timed is what a user's own loop would run: the
module, with packing for ragged rows, and autograd. Tensors go in and out in the untimed hooks."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

DEVICE = torch.device(os.environ.get("RNNBENCH_DEVICE", "cpu"))
ON_HOST = DEVICE.type == "cpu"
TYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "f16": torch.float16}
PARAMETERS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh", "weight_hr")

# Every worker would repeat it.
warnings.filterwarnings("ignore", "LSTM with projections is not supported with oneDNN")


def shared(array: Any) -> torch.Tensor:
    """On the array's own memory. bf16 comes as its bits."""
    if array.dtype == "uint16":
        return torch.from_numpy(array.view("int16")).view(torch.bfloat16)
    return torch.from_numpy(array)


def module_for(p: SimpleNamespace) -> torch.nn.RNNBase:
    options = {
        "input_size": p.input,
        "hidden_size": p.hidden,
        "num_layers": p.layers,
        "bias": p.bias,
        "batch_first": p.layout == "ntc",
        "bidirectional": p.directions == 2,
        "device": DEVICE,
        "dtype": TYPES[p.dtype],
    }
    if p.mode == "lstm":
        return torch.nn.LSTM(proj_size=p.proj, **options)
    if p.mode == "gru":
        return torch.nn.GRU(**options)
    return torch.nn.RNN(nonlinearity=p.mode.removeprefix("rnn_"), **options)


class Bound(NamedTuple):
    """One pass's tensors on the caller's memory. Making them anew would push the next call's code
    out of the caches."""

    call: SimpleNamespace
    inputs: list[torch.Tensor]
    outputs: list[torch.Tensor]


class DeviceMemory:
    """What PyTorch's allocator holds on the device, beside the tensors that any kernel is given.
    It counts the bytes that were asked for: the blocks that serve them depend on earlier calls."""

    def __init__(self) -> None:
        self.allocator = torch.get_device_module(DEVICE)
        self.start = self.requested("current")
        self.weights = self.workspace = 0
        self.given = [0, 0]  # By pass.

    def requested(self, when: str) -> int:
        return int(self.allocator.memory_stats(DEVICE).get(f"requested_bytes.all.{when}", 0))

    def begin_plan(self, parameters: Iterable[torch.Tensor]) -> None:
        self.weights, self.workspace, self.given = bytes_of(parameters), 0, [0, 0]
        self.allocator.reset_peak_memory_stats(DEVICE)

    def end_pass(self, backward: bool, tensors: Iterable[torch.Tensor], train: bool) -> None:
        self.given[backward] = bytes_of(tensors)
        if train and not backward:
            kept = self.requested("current") - self.start - self.weights - self.given[False]
            self.workspace = max(self.workspace, kept)

    def report(self) -> dict[str, int]:
        peak = self.requested("peak") - self.start
        return {
            "weights_bytes": self.weights,
            "workspace_bytes": self.workspace,
            "scratch_bytes": max(peak - self.weights - self.workspace - sum(self.given), 0),
        }


class Plugin:
    features = """rnn_tanh rnn_relu lstm gru layers bi proj no_bias no_state no_final lengths train
                  ntc padded bf16 f16 nonfinite"""
    conventions = "fixed_buffers"  # Autograd keeps x and the initial states.
    version = f"PyTorch {torch.__version__} on {DEVICE}"

    def open(self, threads: int) -> None:
        torch.set_num_threads(threads)
        torch.backends.cudnn.allow_tf32 = False
        self.memory = None if ON_HOST else DeviceMemory()

    def plan(self, problem: SimpleNamespace) -> str | None:
        if problem.proj >= problem.hidden:
            return "torch.nn.LSTM needs proj to be less than hidden"
        self.problem = problem
        self.forget_call()
        vars(self).pop("module", None)
        self.module = module_for(problem).train(problem.train).requires_grad_(problem.train)
        self.states = "hc" if problem.mode == "lstm" else "h"
        self.batch_axis = 0 if self.module.batch_first else 1
        self.grad_mode = torch.inference_mode(not problem.train)
        self.bound: list[Bound | None] = [None, None]
        if self.memory is not None:
            self.memory.begin_plan(self.module.parameters())
        return None

    def forget_call(self) -> None:
        """Its tensors would count as the next call's memory."""
        for name in ("inputs", "arguments", "result", "incoming", "gradients"):
            vars(self).pop(name, None)

    def parameters(self) -> Iterator[tuple[torch.Tensor, str, int, int]]:
        for layer in range(self.problem.layers):
            for direction in range(self.problem.directions):
                for role in PARAMETERS:
                    name = f"{role}_l{layer}{'_reverse' * direction}"
                    if hasattr(self.module, name):
                        yield getattr(self.module, name), role, layer, direction

    def weights(self, call: SimpleNamespace) -> None:
        with torch.no_grad():
            for parameter, role, layer, direction in self.parameters():
                parameter.copy_(shared(getattr(call, role)[layer][direction]))

    def host_tensor(self, call: SimpleNamespace, role: str) -> torch.Tensor:
        tensor = shared(getattr(call, role))
        is_sequence = role in ("x", "y", "dx", "dy")
        return tensor.transpose(0, 1) if is_sequence and self.module.batch_first else tensor

    def bind(self, call: SimpleNamespace) -> Bound:
        p = self.problem
        initial = [f"{state}0" for state in self.states if p.state]
        final = [f"{state}n" for state in self.states if p.final]
        inputs, outputs = ["x", *initial], ["y", *final]
        if call.backward:
            inputs, outputs = [f"d{role}" for role in outputs], [f"d{role}" for role in inputs]
        return Bound(
            call,
            [self.host_tensor(call, role) for role in inputs],
            [self.host_tensor(call, role) for role in outputs],
        )

    def upload(self, call: SimpleNamespace) -> None:
        p = self.problem
        self.grad_mode.__enter__()
        bound = self.bound[call.backward]
        if bound is None or bound.call is not call:
            bound = self.bound[call.backward] = self.bind(call)
        self.targets = bound.outputs
        if self.memory is not None and not call.backward:
            self.forget_call()
        tensors = bound.inputs
        if not ON_HOST or p.dtype != "f32":
            tensors = [tensor.to(DEVICE, TYPES[p.dtype]) for tensor in tensors]
        if call.backward:
            self.incoming = tensors
            return
        self.inputs = [t.detach().requires_grad_() for t in tensors] if p.train else tensors
        self.lengths = None if call.lengths is None else shared(call.lengths).long()
        self.arguments = self.module_arguments(self.inputs)

    def module_arguments(self, inputs: list[Any]) -> tuple[Any, ...]:
        x, *initial = inputs
        return (x, tuple(initial)) if len(initial) == 2 else (x, *initial)

    def forward(self, call: SimpleNamespace) -> None:
        if self.lengths is None:
            self.result = self.module(*self.arguments)
        elif call.lengths.all():
            self.result = self.run_packed(self.inputs, self.lengths)
        else:
            self.result = self.run_with_empty_rows(self.lengths)

    def run_packed(self, inputs: list[torch.Tensor], lengths: torch.Tensor) -> tuple[Any, Any]:
        batch_first = self.module.batch_first
        packed = pack_padded_sequence(inputs[0], lengths, batch_first, enforce_sorted=False)
        y, final = self.module(*self.module_arguments([packed, *inputs[1:]]))
        return pad_packed_sequence(y, batch_first, total_length=self.problem.seq)[0], final

    def run_with_empty_rows(self, lengths: torch.Tensor) -> tuple[Any, Any]:
        """PyTorch cannot pack a row of length 0, so the others run without it."""
        p, (x, *initial) = self.problem, self.inputs
        widths = (p.proj or p.hidden, p.hidden)[: len(self.states)]
        final = initial or [x.new_zeros(p.layers * p.directions, p.batch, w) for w in widths]
        y = x.new_zeros(*x.shape[:2], p.directions * widths[0])
        kept = lengths.nonzero().flatten()
        if len(kept) > 0:
            rows = kept.to(DEVICE)
            inputs = [x.index_select(self.batch_axis, rows), *(s[:, rows] for s in initial)]
            y_part, *final_parts = flattened(self.run_packed(inputs, lengths[kept]))
            y = y.index_copy(self.batch_axis, rows, y_part)
            final = [whole.index_copy(1, rows, part) for whole, part in zip(final, final_parts)]
        return y, tuple(final)

    def backward(self, call: SimpleNamespace) -> None:
        # Where every row is empty, some outputs depend on nothing.
        pairs = [
            pair for pair in zip(flattened(self.result), self.incoming) if pair[0].requires_grad
        ]
        leaves = [*self.inputs, *self.module.parameters()]
        self.gradients: dict[torch.Tensor, Any] = {}
        if pairs:
            outputs, incoming = zip(*pairs)
            found = torch.autograd.grad(outputs, leaves, incoming, allow_unused=True)
            self.gradients = dict(zip(leaves, found))

    def download(self, call: SimpleNamespace) -> None:
        if call.backward:
            self.download_gradients(call)
        else:
            for target, output in zip(self.targets, flattened(self.result)):
                target.copy_(output.detach() if self.problem.train else output)
        self.grad_mode.__exit__(None, None, None)
        if self.memory is not None:
            self.memory.end_pass(call.backward, self.tensors_of(call.backward), self.problem.train)

    def tensors_of(self, backward: bool) -> list[torch.Tensor]:
        if backward:
            return [*self.incoming, *(t for t in self.gradients.values() if t is not None)]
        return [*self.inputs, *flattened(self.result)]

    def download_gradients(self, call: SimpleNamespace) -> None:
        targets = list(zip(self.targets, self.inputs))
        for parameter, role, layer, direction in self.parameters():
            targets.append((shared(getattr(call, f"grad_{role}")[layer][direction]), parameter))
        for target, leaf in targets:
            gradient = self.gradients.get(leaf)
            target.zero_() if gradient is None else target.copy_(gradient)

    def synchronise(self) -> None:
        if not ON_HOST:
            torch.accelerator.synchronize(DEVICE)

    # On the host, the harness measures the memory itself.
    if not ON_HOST:

        def report(self) -> dict[str, int]:
            assert self.memory is not None
            return self.memory.report()


def bytes_of(tensors: Iterable[torch.Tensor]) -> int:
    return sum(tensor.nbytes for tensor in tensors)


def flattened(result: tuple[Any, Any]) -> list[torch.Tensor]:
    y, final = result
    return [y, *final] if isinstance(final, tuple) else [y, final]
