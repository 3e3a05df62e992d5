"""Between named weights, PyTorch's modules and tensor files."""

from collections.abc import Callable, Mapping

import torch
from export_pytorch import State, contents
from torch import Tensor, nn

from .findings import Findings, Inexpressible, note_conversion

CLASSES_BY_GATES: dict[int, type[nn.RNNBase]] = {1: nn.RNN, 3: nn.GRU, 4: nn.LSTM}
FLOAT_TYPES = (torch.float32, torch.float16, torch.bfloat16, torch.float64)


def _matrix_shape(weights: Mapping[str, Tensor], name: str) -> tuple[int, int]:
    if name not in weights:
        raise Inexpressible(f"its {name} is missing")
    shape = weights[name].shape
    if len(shape) != 2 or 0 in shape:
        raise Inexpressible(f"its {name} has shape {list(shape)}, which is no matrix")
    return shape[0], shape[1]


def _empty_module(weights: Mapping[str, Tensor], nonlinearity: str) -> nn.RNNBase:
    _, width = _matrix_shape(weights, "weight_ih_l0")
    rows, hidden = _matrix_shape(weights, "weight_hh_l0")
    options: dict[str, object] = {}
    if "weight_hr_l0" in weights:
        options["proj_size"], hidden = _matrix_shape(weights, "weight_hr_l0")
    if rows % hidden != 0 or rows // hidden not in CLASSES_BY_GATES:
        raise Inexpressible(
            f"{rows} rows of weights for {hidden} units are not those of an RNN, GRU or LSTM"
        )
    if rows == hidden:
        options["nonlinearity"] = nonlinearity
    layers = 1
    while f"weight_ih_l{layers}" in weights:
        layers += 1
    options["bias"] = any(name.startswith("bias") for name in weights)
    options["bidirectional"] = any(name.endswith("_reverse") for name in weights)
    construct: Callable[..., nn.RNNBase] = CLASSES_BY_GATES[rows // hidden]
    try:
        return construct(width, hidden, layers, device="meta", **options)
    except ValueError as error:
        raise Inexpressible(str(error)) from error


def module_of(weights: Mapping[str, Tensor], nonlinearity: str) -> nn.RNNBase:
    """The nn.LSTM, nn.GRU or nn.RNN with those weights. A cell's, without _l0, make one layer."""
    if all("_l" not in name for name in weights):
        weights = {f"{name}_l0": values for name, values in weights.items()}
    module = _empty_module(weights, nonlinearity)
    wanted = module.state_dict()
    for name in sorted(wanted.keys() ^ weights.keys()):
        raise Inexpressible(
            f"its {name} is missing"
            if name in wanted
            else f"its {name} does not fit its other weights"
        )
    for name, values in weights.items():
        if values.dtype not in FLOAT_TYPES:
            raise Inexpressible(f"its {name} is {values.dtype}; import it unquantized")
        if values.is_meta or values.layout != torch.strided:
            raise Inexpressible(f"its {name} holds no dense values")
        if values.shape != wanted[name].shape:
            raise Inexpressible(
                f"its {name} has shape {list(values.shape)}, not {list(wanted[name].shape)}"
            )
    module.requires_grad_(False).load_state_dict(weights, assign=True)
    return module


def add_module(
    findings: Findings,
    name: str,
    module: nn.RNNBase,
    x: Tensor,
    state: State | None,
    lengths: Tensor | None = None,
) -> None:
    case, tensors = contents(module, x, state, lengths)
    findings.add(name, case, {key: values.numpy() for key, values in tensors.items()})
    note_conversion(name, {str(module.weight_hh_l0.dtype).removeprefix("torch.")})
