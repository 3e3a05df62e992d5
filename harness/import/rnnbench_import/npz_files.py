"""Reads NumPy's .npz archives of weights: with PyTorch's names, or in Keras's order."""

import zipfile
from pathlib import Path

import numpy as np

from .findings import Findings
from .keras_cells import ASSUMED, Cell, add_cells
from .layers import Array
from .state_dicts import WEIGHT, add_state_dict


def _add_keras_cells(findings: Findings, arrays: list[tuple[str, Array]]) -> None:
    """get_weights() gives a kernel, a recurrent kernel and a bias in a row.

    A plain RNN's could as well be those of two dense layers, so only gated cells count.
    """
    for (name, kernel), (_, recurrent), (_, bias) in zip(
        arrays, arrays[1:], arrays[2:], strict=False
    ):
        if kernel.ndim == recurrent.ndim == 2:
            hidden, columns = recurrent.shape
            is_gated = columns in (3 * hidden, 4 * hidden) and kernel.shape[1] == columns
            if is_gated and bias.shape in ((columns,), (2, columns)):
                with findings.attempt(name):
                    cell = Cell(name, [kernel, recurrent, bias], assumed=ASSUMED)
                    add_cells(findings, [cell])


def read(path: Path, findings: Findings) -> None:
    findings.if_none = (
        "has no arrays named as PyTorch's RNN weights, such as weight_ih_l0 or w_ih, "
        "nor a GRU's or LSTM's in the order of Keras's get_weights()"
    )
    if not zipfile.is_zipfile(path):
        raise ValueError("it is no whole zip archive")
    with np.load(path, allow_pickle=False) as archive:
        if any(map(WEIGHT.fullmatch, archive.files)):
            add_state_dict(findings, path.stem, archive.files, archive.__getitem__)
        else:
            _add_keras_cells(findings, list(archive.items()))
