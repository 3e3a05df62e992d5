"""Save a PyTorch LSTM, GRU or RNN, an input and PyTorch's outputs as a tensor file.

    from export_pytorch import export
    export(model.lstm, x, "mine.safetensors")

Then run `rnnbench check mine.safetensors`. As a script, it exports an example module.
`rnnbench import` builds on this file, which also works when it is copied alone.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

State: TypeAlias = Tensor | Sequence[Tensor]


def _as_stored(tensor: Tensor) -> Tensor:
    return tensor.detach().to("cpu", torch.float32).contiguous().clone()


def _float64_twin(module: nn.RNNBase) -> nn.RNNBase:
    """The same network, time-major and without dropout, with weights rounded to float32."""
    twin: nn.RNNBase
    shape = (module.input_size, module.hidden_size, module.num_layers)
    options: dict[str, Any] = {
        "bias": module.bias,
        "bidirectional": module.bidirectional,
        "device": "meta",  # Drawing weights would move the caller's random numbers.
    }
    if isinstance(module, nn.LSTM):
        twin = nn.LSTM(*shape, proj_size=module.proj_size, **options)
    elif isinstance(module, nn.GRU):
        twin = nn.GRU(*shape, **options)
    else:
        twin = nn.RNN(*shape, nonlinearity=module.nonlinearity, **options)
    twin = twin.double().to_empty(device="cpu")
    # Attributes, not state_dict(): pruning and weight norm keep other names there.
    twin.load_state_dict({name: _as_stored(getattr(module, name)) for name in twin.state_dict()})
    return twin


def _case_line(module: nn.RNNBase, seq: int, batch: int) -> str:
    return (
        f"mode={module.mode.lower()} layers={module.num_layers} "
        f"dir={'bi' if module.bidirectional else 'fwd'} input={module.input_size} "
        f"hidden={module.hidden_size} proj={module.proj_size} seq={seq} batch={batch}"
    )


@torch.no_grad()
def contents(
    module: nn.RNNBase,
    x: Tensor,
    state: State | None = None,
    lengths: Sequence[int] | Tensor | None = None,
) -> tuple[str, dict[str, Tensor]]:
    """The case line and the tensors that `export` writes."""
    if not isinstance(module, (nn.LSTM, nn.GRU, nn.RNN)):
        raise TypeError(f"expected nn.LSTM, nn.GRU or nn.RNN, not {type(module).__name__}")
    states: list[Tensor] = []
    if state is not None:
        states = [state] if isinstance(state, Tensor) else list(state)
    if x.dim() == 2:
        x, states = x.unsqueeze(1), [part.unsqueeze(1) for part in states]
    elif module.batch_first:
        x = x.transpose(0, 1)
    x, states = _as_stored(x), [_as_stored(part) for part in states]
    seq, batch, _ = x.shape

    twin = _float64_twin(module)
    tensors = {name: _as_stored(value) for name, value in twin.state_dict().items()}
    tensors.update(zip(("x", "h0", "c0"), (x, *states), strict=False))

    is_lstm = isinstance(twin, nn.LSTM)
    wide = tuple(part.double() for part in states)
    initial = None if not wide else wide if is_lstm else wide[0]
    if lengths is None:
        y, final = twin(x.double(), initial)
    else:
        steps = torch.as_tensor(lengths, device="cpu")
        tensors["lengths"] = steps.to(torch.int32)
        y, final = twin(pack_padded_sequence(x.double(), steps, enforce_sorted=False), initial)
        y, _ = pad_packed_sequence(y, total_length=seq)
    outputs = (y, *final) if is_lstm else (y, final)
    for name, value in zip(("y", "hn", "cn"), outputs, strict=False):
        tensors[name] = value.contiguous().clone()
    return _case_line(twin, seq, batch), tensors


def export(
    module: nn.RNNBase,
    x: Tensor,
    path: str | Path,
    state: State | None = None,
    lengths: Sequence[int] | Tensor | None = None,
) -> None:
    """Write the file. `x` and `state` are what you pass to the module, batched or not.

    `lengths` gives the steps of each row of a padded batch, from 1 up. The expected values are
    those of eval mode, computed in float64. The module is left as it is.
    """
    case, tensors = contents(module, x, state, lengths)
    source = f"PyTorch {torch.__version__} float64"
    save_file(tensors, path, {"case": case, "source": source})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("path", help="the .safetensors file to write")
    path = parser.parse_args().path
    torch.manual_seed(0)
    module = nn.LSTM(40, 64, num_layers=2, bidirectional=True, batch_first=True)
    export(module, torch.randn(4, 25, 40), path)


if __name__ == "__main__":
    main()
