"""Finds RNN layers among arrays that have PyTorch's names, in whatever file they lie."""

import re
from collections import defaultdict
from collections.abc import Callable

from .findings import Findings
from .layers import Array, Layer, Tensors, as_f32
from .messages import Inexpressible

# Ports to NumPy shorten the names to w_ih and b_ih.
WEIGHT = re.compile(
    r"(?P<prefix>.*?)(parametrizations\.)?(?P<kind>weight|bias|(?<![a-zA-Z])[wb])"
    r"(?P<matrix>_(ih|hh|hr))(?P<level>_l\d+(_reverse)?)?(?P<factor>_[a-z]+|\.original\d*)?",
    re.DOTALL,
)


def _weights(found: list[re.Match[str]], load: Callable[[str], Array]) -> Tensors:
    factors: dict[str, dict[str | None, str]] = defaultdict(dict)
    for key in found:
        kind = "weight" if key["kind"].startswith("w") else "bias"
        factors[kind + key["matrix"] + (key["level"] or "_l0")][key["factor"]] = key.string
    weights = {}
    for name, keys in factors.items():
        if keys.keys() >= {"_orig", "_mask"}:  # As torch.nn.utils.prune keeps a weight.
            weights[name] = as_f32(name, load(keys["_orig"])) * as_f32(name, load(keys["_mask"]))
        elif keys.keys() == {None}:
            weights[name] = load(keys[None])
        else:
            factor = next(key for factor, key in keys.items() if factor)
            raise Inexpressible(
                f"the model's code computes its weights from {factor}; import a script "
                "that runs the model"
            )
    return weights


def add_state_dict(
    findings: Findings,
    model_name: str,
    names: list[str],
    load: Callable[[str], Array],
    describe: Callable[[Layer, str], None] | None = None,
) -> None:
    """`describe` gets each layer with its names' prefix, to add what else the file says of it."""
    layers: dict[str, list[re.Match[str]]] = defaultdict(list)
    others = []
    for name in names:
        if found := WEIGHT.fullmatch(name):
            layers[found["prefix"]].append(found)
        elif "_flat_weights" not in name:
            others.append(name)
    for prefix, keys in layers.items():
        name = prefix.rstrip("./_") or model_name
        with findings.attempt(name):
            layer = Layer(name, _weights(keys, load), assumed="torch.nn's own cell")
            if describe is not None:
                describe(layer, prefix)
            # These mark a cell of the model's own making, as one with layer normalisation.
            extra = [other.removeprefix(prefix) for other in others if other.startswith(prefix)]
            if extra and layer.assumed:
                layer.notes.append(f"it also has {extra[0]}, so it may do more than was imported")
            findings.add(layer)
