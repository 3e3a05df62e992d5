"""Keras's cells, in its own layout and by its documented equations, so that no test needs Keras."""

from typing import Any

import numpy as np
from import_support import tensors_of

GATES = {"LSTM": 4, "GRU": 3, "SimpleRNN": 1}
RANDOM = np.random.default_rng(0)


def sigmoid(x: Any) -> Any:
    return 1 / (1 + np.exp(-x))


def relu(x: Any) -> Any:
    return np.maximum(x, 0)


def keras_weights(kind: str, width: int, units: int, reset_after: bool = False) -> list[Any]:
    columns = GATES[kind] * units
    shapes = ((width, columns), (units, columns), (2, columns) if reset_after else (columns,))
    return [RANDOM.uniform(-1, 1, shape).astype(np.float32) for shape in shapes]


def keras_y(
    stem: str, weights: list[Any], side: int = 0, activation: Any = np.tanh, gate: Any = sigmoid
) -> Any:
    """On the inputs of that file. Side 1 runs backwards."""
    tensors = tensors_of(stem)
    kernel, recurrent, bias = (array.astype(np.float64) for array in weights)
    x, units = tensors["x"], len(recurrent)
    zeros = np.zeros((1, x.shape[1], units))
    h, c = (tensors.get(name, zeros)[-side] for name in ("h0", "c0"))
    y = []
    for step in x[::-1] if side else x:
        given = step @ kernel + (bias[0] if bias.ndim == 2 else bias)
        if kernel.shape[1] == units:
            h = activation(given + h @ recurrent)
        elif kernel.shape[1] == 4 * units:
            i, f, g, o = np.hsplit(given + h @ recurrent, 4)
            c = gate(f) * c + gate(i) * activation(g)
            h = gate(o) * activation(c)
        else:
            xz, xr, xn = np.hsplit(given, 3)
            hz, hr, hn = np.hsplit(h @ recurrent + (bias[1] if bias.ndim == 2 else 0), 3)
            z, r = gate(xz + hz), gate(xr + hr)
            hn = r * hn if bias.ndim == 2 else (r * h) @ recurrent[:, 2 * units :]
            h = z * h + (1 - z) * activation(xn + hn)
        y.append(h)
    return np.array(y[::-1] if side else y)
