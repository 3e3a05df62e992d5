"""Writes layers as tensor files: all of them or none, and never over another file."""

import os
import re
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from .findings import Findings
from .layers import Layer
from .messages import BadInput

# At four bytes a character, this leaves room in a file name of 255.
LONGEST_STEM = 56


def _paths(layers: list[Layer], folder: Path) -> list[Path]:
    """Names that stay in the folder, need no quotes, and differ in more than letter case."""
    paths, taken = [], set()
    for layer in layers:
        plain = re.sub(r"[^\w.-]+", "_", layer.name.replace("/", "."))
        stem = first = plain[-LONGEST_STEM:].strip(".-_") or "layer"
        number = 1
        while stem.casefold() in taken:
            number += 1
            stem = f"{first}-{number}"
        taken.add(stem.casefold())
        paths.append(folder / f"{stem}.safetensors")
    return paths


def _encoded(layer: Layer) -> bytes:
    named = layer.weights | layer.inputs | layer.outputs
    tensors = {key: np.ascontiguousarray(value) for key, value in named.items()}
    # The library orders several metadata at random, and a file is known by its bytes.
    return bytes(save(tensors, {"case": layer.case}))


def write_files(findings: Findings, folder: Path) -> list[Path]:
    findings.conclude()
    paths = _paths(findings.layers, folder)
    if os.path.lexists(folder) and not folder.is_dir():
        raise BadInput(f"nothing was written: {folder} is not a folder")
    for path in paths:
        if os.path.lexists(path):
            raise BadInput(f"nothing was written: {path} exists; remove it, or name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    created = []
    try:
        for path, layer in zip(paths, findings.layers, strict=True):
            with path.open("xb") as file:
                created.append(path)
                file.write(_encoded(layer))
    except BaseException:
        for path in created:
            path.unlink()
        raise
    return paths
