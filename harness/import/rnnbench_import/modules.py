"""Between PyTorch and a layer: its tensors as arrays, and its outputs as expected values."""

from typing import Any

import torch
from export_pytorch import contents
from torch import Tensor, nn

from .layers import BFLOAT16, Array, Layer, Tensors
from .messages import Inexpressible

CLASSES: dict[str, Any] = {"lstm": nn.LSTM, "gru": nn.GRU, "rnn_tanh": nn.RNN, "rnn_relu": nn.RNN}


def array_of(name: str, tensor: Tensor) -> Array:
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(BFLOAT16)
    try:
        return tensor.numpy()
    except TypeError as error:
        raise Inexpressible(f"its {name} is {tensor.dtype}") from error


def pytorch_outputs(layer: Layer) -> Tensors:
    """In float64; none for a cell that torch.nn does not have."""
    sizes, mode = layer.sizes, layer.keys["mode"]
    if layer.options or mode not in CLASSES or layer.keys["dir"] not in ("fwd", "bi"):
        return {}
    if sizes.proj >= sizes.hidden:
        return {}
    options: dict[str, object] = {
        "bias": "bias_ih_l0" in layer.weights,
        "bidirectional": sizes.directions == 2,
    }
    if sizes.proj:
        options["proj_size"] = sizes.proj
    if sizes.gates == 1:
        options["nonlinearity"] = mode.removeprefix("rnn_")
    module = CLASSES[mode](sizes.input, sizes.hidden, sizes.layers, device="meta", **options)
    weights = {name: torch.from_numpy(values) for name, values in layer.weights.items()}
    module.requires_grad_(False).load_state_dict(weights, assign=True)
    inputs = {name: torch.from_numpy(values) for name, values in layer.inputs.items()}
    state = [inputs[name] for name in ("h0", "c0") if name in inputs]
    _, tensors = contents(module, inputs["x"], state, inputs.get("lengths"))
    return {name: tensors[name].numpy() for name in ("y", "hn", "cn") if name in tensors}
