"""Reads PyTorch's files: checkpoints, TorchScript, and state dicts in safetensors."""

import re
from pathlib import Path

from safetensors import safe_open

from .findings import Findings
from .layers import Layer
from .messages import BadInput
from .modules import array_of, pytorch_outputs
from .pickles import Inert, Pickled, is_tensor, open_pickled
from .state_dicts import add_state_dict

OWN_CLASS = re.compile(
    r"(__torch__\.)?torch\.nn\.modules\.rnn\.(___torch_mangle_\d+\.)?(?P<kind>LSTM|GRU|RNN)(Cell)?"
)
QUANTIZED = re.compile(
    r"(?P<layer>.*?)\.?(_all_weight_values\.0\.param|_packed_weight_hh)\b.*", re.DOTALL
)


def _describe(layer: Layer, prefix: str, pickled: Pickled | None) -> None:
    """A pickled or scripted module names its class, which a state dict does not."""
    layer.run = pytorch_outputs
    values = pickled.values if pickled else {}
    module = values.get(prefix.removesuffix("."))
    own = OWN_CLASS.fullmatch(module.origin) if isinstance(module, Inert) else None
    nonlinearity = values.get(f"{prefix}nonlinearity")
    if own and own["kind"] != "RNN":
        layer.assumed = ""
    elif nonlinearity in ("tanh", "relu") and layer.sizes.gates == 1:
        layer.keys["mode"], layer.assumed = f"rnn_{nonlinearity}", ""


def _read_safetensors(path: Path, findings: Findings) -> None:
    with safe_open(path, "pt") as file:
        names = list(file.keys())
        if "case" in (file.metadata() or {}) and "x" in names:
            raise BadInput("is a tensor file already; give it to 'rnnbench run'")
        add_state_dict(
            findings,
            path.stem,
            names,
            lambda name: array_of(name, file.get_tensor(name)),
            lambda layer, prefix: _describe(layer, prefix, None),
        )


def read(path: Path, findings: Findings) -> None:
    findings.if_none = (
        "has no weights named as PyTorch's RNN layers name theirs; if it is frozen TorchScript, "
        "import the model from before it was frozen"
    )
    if path.suffix.lower() == ".safetensors":
        _read_safetensors(path, findings)
        return
    with open_pickled(path) as pickled:
        quantized = (QUANTIZED.fullmatch(name) for name in pickled.values)
        for name in dict.fromkeys(found["layer"] for found in quantized if found):
            findings.leave_out(
                name or path.stem, "its weights are packed int8; import it unquantised"
            )
        add_state_dict(
            findings,
            path.stem,
            [name for name, value in pickled.values.items() if is_tensor(value)],
            lambda name: array_of(name, pickled.tensor(name)),
            lambda layer, prefix: _describe(layer, prefix, pickled),
        )
