"""Measures the error of a runtime's f32 outputs, by computing the layer again in float64.

An expected value that is itself far off would fail an honest kernel. That happens where a trained
network amplifies rounding, or has outputs so small that a fast sigmoid's error counts.
"""

import numpy as np

from .layers import DIRECTION_SUFFIXES, Array, Layer, Tensors

GATE_SLOPES = {"hard_sigmoid": 1 / 5, "hard_sigmoid_6": 1 / 6}


def _step(keys: dict[str, str], w: Tensors, x: Array, h: Array, c: Array) -> tuple[Array, Array]:
    bound = float(np.float32(keys.get("clip", 0))) or np.inf

    def gate(total: Array) -> Array:
        total, slope = (
            np.clip(total, -bound, bound),
            GATE_SLOPES.get(keys.get("gate_activation", "")),
        )
        return np.asarray(
            np.clip(slope * total + 0.5, 0, 1) if slope else np.tanh(total / 2) / 2 + 0.5
        )

    def activate(total: Array, bound: float = bound) -> Array:
        is_relu = keys["mode"] == "rnn_relu" or keys.get("activation") == "relu"
        total = np.clip(total, -bound, bound)
        return np.asarray(np.maximum(total, 0) if is_relu else np.tanh(total))

    def recurrent(state: Array) -> Array:
        return np.asarray(state @ w["weight_hh"].T + w.get("bias_hh", 0))

    given = x @ w["weight_ih"].T + w.get("bias_ih", 0)
    if keys["mode"].startswith("rnn"):
        return activate(given + recurrent(h)), c
    if keys["mode"] == "lstm":
        i, f, g, o = np.hsplit(given + recurrent(h), 4)
        peep_i, peep_f, peep_o = w.get("weight_peephole", np.zeros(3))
        c = gate(f + peep_f * c) * c + gate(i + peep_i * c) * activate(g)
        return gate(o + peep_o * c) * activate(c, np.inf), c
    (xr, xz, xn), (hr, hz, hn) = np.hsplit(given, 3), np.hsplit(recurrent(h), 3)
    r, z = gate(xr + hr), gate(xz + hz)
    hn = r * hn if keys["mode"] == "gru" else np.hsplit(recurrent(r * h), 3)[2]
    return (1 - z) * activate(xn + hn) + z * h, c


def _direction(layer: Layer, side: int) -> Tensors:
    suffix = f"_l0{DIRECTION_SUFFIXES[side]}"
    weights = {
        name.removesuffix(suffix): values.astype(np.float64)
        for name, values in layer.weights.items()
        if name.endswith(suffix)
    }
    x = layer.inputs["x"]
    y = np.zeros((*x.shape[:2], layer.sizes.hidden))
    h, c = (
        layer.inputs[name][side].astype(np.float64) if name in layer.inputs else y[0].copy()
        for name in ("h0", "c0")
    )
    lengths = layer.inputs.get("lengths", np.full(x.shape[1], len(x)))
    for step in range(len(x))[:: -1 if side or layer.keys["dir"] == "rev" else 1]:
        rows = step < lengths
        h[rows], c[rows] = _step(layer.keys, weights, x[step, rows], h[rows], c[rows])
        y[step, rows] = h[rows]
    return {"y": y, "hn": h, "cn": c}


def largest_error(layer: Layer, outputs: Tensors) -> float:
    """Over the RMS of each direction's part. The layer is one that a single ONNX node can be."""
    errors = []
    with np.errstate(all="ignore"):
        for side in range(layer.sizes.directions):
            exact = _direction(layer, side)
            for name, values in outputs.items():
                part = (
                    np.dsplit(values, layer.sizes.directions)[side] if name == "y" else values[side]
                )
                rms = np.sqrt(np.mean(exact[name] ** 2))
                errors.append(np.abs(part - exact[name]).max() / max(rms, 1e-30))
    return float(np.max(errors))
