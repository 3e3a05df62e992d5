"""Turns weights in Keras's layout into layers, for every format that keeps that layout."""

from dataclasses import dataclass, field

import numpy as np

from .findings import Findings
from .layers import Array, Layer, Tensors, by_direction, in_gate_order, shaped
from .messages import Inexpressible

GATE_ORDERS = {1: (0,), 3: (1, 0, 2), 4: (0, 1, 2, 3)}  # A GRU's are z, r and n.
ASSUMED = "Keras's default cell, with tanh and sigmoid,"


@dataclass
class Cell:
    """One direction of a layer. The members after `arrays` are as in a Layer."""

    name: str
    arrays: list[Array]  # The kernel, the recurrent kernel, and perhaps a bias.
    keys: dict[str, str] = field(default_factory=dict)
    assumed: str = ""
    seq: int | None = None
    batch: int | None = None
    has_state: bool = True
    notes: list[str] = field(default_factory=list)


def _from_cudnn(kernel: Array, recurrent: Array, bias: Array, gates: int) -> list[Array]:
    """CuDNNLSTM and CuDNNGRU keep each gate's matrix in cuDNN's order, and two biases."""
    kernels = [part.reshape(part.shape[::-1]).T for part in np.hsplit(kernel, gates)]
    recurrents = [part.T for part in np.hsplit(recurrent, gates)]
    return [np.hstack(kernels), np.hstack(recurrents), bias.reshape(2, -1)]


def _weights(cell: Cell) -> Tensors:
    if len(cell.arrays) not in (2, 3):
        raise Inexpressible(f"it has {len(cell.arrays)} weights, and Keras's own cells 2 or 3")
    kernel, recurrent, *biases = cell.arrays
    if kernel.ndim > 2:
        raise Inexpressible("it is convolutional")
    hidden, columns = shaped("recurrent kernel", recurrent, (None, None)).shape
    shaped("kernel", kernel, (None, columns))
    gates = columns // hidden
    if columns % hidden != 0 or gates not in GATE_ORDERS:
        raise Inexpressible(f"{columns} columns for {hidden} units are no RNN's, GRU's or LSTM's")
    if biases and biases[0].shape == (2 * columns,):
        kernel, recurrent, *biases = _from_cudnn(kernel, recurrent, biases[0], gates)
    weights = {"weight_ih": kernel.T, "weight_hh": recurrent.T}
    for bias in biases:
        if gates == 3:  # With reset_after, each product has a bias of its own.
            cell.keys["mode"] = "gru" if bias.ndim == 2 else "gru_classic"
        both = bias if bias.ndim == 2 else np.stack([bias, np.zeros_like(bias)])
        weights["bias_ih"], weights["bias_hh"] = shaped("bias", both, (2, columns))
    return {name: in_gate_order(values, GATE_ORDERS[gates]) for name, values in weights.items()}


def add_cells(findings: Findings, cells: list[Cell]) -> None:
    """One cell, or the two directions of one layer. The first one describes it."""
    cell = cells[0]
    weights = by_direction(*map(_weights, cells))
    findings.add(
        Layer(
            cell.name,
            weights,
            cell.keys,
            cell.assumed,
            cell.seq,
            cell.batch,
            cell.has_state,
            notes=cell.notes,
        )
    )
