"""Finds the RNN layers of a PyTorch checkpoint by the names of their weights."""

import re
from collections import defaultdict
from pathlib import Path

import torch
from torch import Tensor, nn

from .checkpoints import read_values
from .findings import DEFAULT_BATCH, DEFAULT_SEQ, Findings, Inexpressible, note
from .modules import add_module, module_of

WEIGHT = re.compile(
    r"(?P<layer>.*?)(parametrizations\.)?"
    r"(?P<name>(weight|bias)_(ih|hh|hr)(_l\d+(_reverse)?)?(_[a-z]+|\.original\d*)?)",
    re.DOTALL,
)
PLAIN_NAME = re.compile(r"(weight|bias)_(ih|hh|hr)(_l\d+(_reverse)?)?")
QUANTIZED = re.compile(
    r"(?P<layer>.*?)\.?(_all_weight_values\.0\.param|_packed_weight_hh)\b.*", re.DOTALL
)


def _plain_weights(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """torch.nn.utils.prune keeps a weight as two factors."""
    plain = dict(weights)
    for name in weights:
        stem = name.removesuffix("_mask")
        factor = weights.get(f"{stem}_orig")
        if stem != name and factor is not None and factor.shape == weights[name].shape:
            plain[stem] = plain.pop(f"{stem}_orig") * plain.pop(name)
    for name in plain:
        if not PLAIN_NAME.fullmatch(name):
            raise Inexpressible(
                f"the model's code computes its weights from {name}; import a script "
                "that runs the model"
            )
    return plain


def _made_up_call(module: nn.RNNBase) -> tuple[Tensor, Tensor | tuple[Tensor, Tensor]]:
    shape = (DEFAULT_SEQ, DEFAULT_BATCH, module.input_size)
    x = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    cells = module.num_layers * (2 if module.bidirectional else 1)
    h0 = torch.zeros(cells, DEFAULT_BATCH, module.proj_size or module.hidden_size)
    c0 = torch.zeros(cells, DEFAULT_BATCH, module.hidden_size)
    return x, (h0, c0) if isinstance(module, nn.LSTM) else h0


def _note_other_tensors(name: str, prefix: str, values: dict[str, object]) -> None:
    """They mark a cell of the model's own making, as one with layer normalisation."""
    others = [
        key.removeprefix(prefix)
        for key, value in values.items()
        if isinstance(value, Tensor)
        and key.startswith(prefix)
        and not WEIGHT.fullmatch(key)
        and "_flat_weights" not in key
    ]
    if others:
        note(name, f"it also has {others[0]}, so it may do more than was imported")


def read_checkpoint(path: Path, nonlinearity: str) -> Findings:
    findings = Findings("has no weights named as PyTorch's RNN layers name theirs")
    values = read_values(path)
    layers: dict[str, dict[str, Tensor]] = defaultdict(dict)
    quantized: dict[str, None] = {}
    for key, value in values.items():
        if found := QUANTIZED.fullmatch(key):
            quantized[found["layer"] or path.stem] = None
        elif (found := WEIGHT.fullmatch(key)) and isinstance(value, Tensor):
            layers[found["layer"]][found["name"]] = value
    for name in quantized:
        findings.leave_out(name, "its weights are packed int8; import it unquantized")

    for prefix, weights in layers.items():
        name = prefix.rstrip("./_") or path.stem
        # Only a pickled module has this.
        known = str(values.get(f"{prefix}nonlinearity", nonlinearity))
        with findings.attempt(name):
            module = module_of(_plain_weights(weights), known or "tanh")
            add_module(findings, name, module, *_made_up_call(module))
            _note_other_tensors(name, prefix, values)
            if isinstance(module, nn.RNN) and not known:
                note(
                    name,
                    "weights do not tell tanh from ReLU; tanh is assumed, unless you "
                    "give --nonlinearity relu",
                )
    return findings
