"""Reads Keras's files: .keras archives and HDF5, of a whole model or of its weights alone.

Keras itself is not used: loading a model needs its custom classes, and can run its code.
"""

import io
import itertools
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from .findings import Findings
from .keras_cells import ASSUMED, Cell, add_cells
from .keras_configs import Described, described_cells
from .layers import BFLOAT16, Array
from .messages import Inexpressible

SIDE = re.compile(r"(^|/)(for|back)ward_.*")


@dataclass
class Stored:
    """The weights of one cell, with what the file says of it."""

    path: str
    datasets: list[Any]
    described: Described | None

    @property
    def name(self) -> str:
        if self.described is not None:
            return ".".join(self.described.names)
        words = SIDE.sub("", self.path).split("/")
        plain = [word for word in words if not re.fullmatch("layers|vars|.*cell(_[0-9]+)?", word)]
        return ".".join(dict.fromkeys(plain))


def _text(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def _datasets(group: Any) -> dict[str, Any]:
    """This follows no link out of the file."""
    found: dict[str, Any] = {}
    group.visititems(found.__setitem__)
    return {name: item for name, item in found.items() if isinstance(item, h5py.Dataset)}


def _array(dataset: Any) -> Array:
    if dataset.external or dataset.is_virtual:
        raise Inexpressible("its weights lie in another file")
    values = np.asarray(dataset)
    return values.view(BFLOAT16) if dataset.attrs.get("dtype") == "bfloat16" else values


def _cells_by_path(file: Any, described: list[Described]) -> Iterator[Stored]:
    """The layout of .keras and .weights.h5: layers/lstm/cell/vars/0."""
    groups: dict[str, list[Any]] = defaultdict(list)
    for name, dataset in _datasets(file).items():
        # Keras 2.12 had another name for the layers, and on Windows 2.x wrote backslashes.
        name = name.replace("\\", "/").replace("_layer_checkpoint_dependencies", "layers")
        groups[name.rpartition("/")[0]].append(dataset)
    for cell in described:
        yield Stored(cell.path, groups.pop(cell.path, []), cell)
    for path in sorted(groups, key=lambda path: path.replace("/forward_", "/Forward_")):
        if re.search(r"cell(_\d+)?/vars$", path):
            yield Stored(path, groups[path], None)


def _listed(group: Any, attribute: str) -> list[str]:
    """Keras splits a long list over numbered attributes."""
    names = [attribute, *(f"{attribute}{number}" for number in range(len(group.attrs)))]
    return [_text(item) for name in names if name in group.attrs for item in group.attrs[name]]


def _cells_by_order(root: Any, described: list[Described]) -> Iterator[Stored]:
    """The older layout: a group for each outermost layer, which lists its weights in order."""
    everything = _datasets(root)
    for layer in _listed(root, "layer_names"):
        names = _listed(root[layer], "weight_names")
        cells = []
        for folder, members in itertools.groupby(names, lambda name: name.rpartition("/")[0]):
            weights = list(members)
            if any(re.search(r"recurrent_kernel|_U(_[iz])?(:0)?$", name) for name in weights):
                datasets = [everything[f"{layer}/{name}"] for name in weights]
                cells.append(Stored(f"{layer}/{folder}", datasets, None))
        own = [cell for cell in described if cell.names[0] == layer]
        if len(own) == len(cells):
            # The weights of frozen layers come last.
            own.sort(key=lambda cell: not cell.trainable)
            for stored, cell in zip(cells, own, strict=True):
                stored.described = cell
        yield from cells


def _cell(stored: Stored, version: int) -> Cell:
    cell = Cell(stored.name, [_array(dataset) for dataset in stored.datasets])
    if stored.described is not None:
        cell.keys = stored.described.keys(version)
        cell.batch, cell.seq = stored.described.sizes
        cell.has_state = stored.described.has_state
    if not cell.keys:
        cell.assumed = ASSUMED
        if "backward_" in stored.path:
            cell.keys["dir"] = "rev"
    return cell


def _are_one_layer(cells: list[Cell]) -> bool:
    if [cell.keys.get("dir", "fwd") for cell in cells] != ["fwd", "rev"]:
        return False
    forward, backward = (
        (cell.keys | {"dir": ""}, [array.shape for array in cell.arrays]) for cell in cells
    )
    return forward == backward


def _add_layer(findings: Findings, group: list[Stored], version: int) -> None:
    """The cells of one layer: one, the two of a Bidirectional, or a stack."""
    cells = [_cell(stored, version) for stored in group]
    if not _are_one_layer(cells):
        for cell in cells:
            add_cells(findings, [cell])
        return
    merge_mode = group[0].described.merge_mode if group[0].described else "concat"
    cells[0].keys["dir"] = "bi_sum" if merge_mode == "sum" else "bi"
    if merge_mode in ("mul", "ave"):
        cells[0].notes.append(f"its outputs are concatenated, and not merged by '{merge_mode}'")
    add_cells(findings, cells)


def _read_hdf5(findings: Findings, source: Path | io.BytesIO, config: str, version: str) -> None:
    with h5py.File(source, "r") as file:
        config = config or _text(file.attrs.get("model_config", ""))
        major = int((version or _text(file.attrs.get("keras_version", "2"))).partition(".")[0])
        described = described_cells(json.loads(config)) if config else []
        root = file.get("model_weights", file)
        find = _cells_by_order if _listed(root, "layer_names") else _cells_by_path
        for name, group in itertools.groupby(find(root, described), lambda stored: stored.name):
            with findings.attempt(name):
                _add_layer(findings, list(group), major)


def read(path: Path, findings: Findings) -> None:
    findings.if_none = "has no weights of a Keras LSTM, GRU or SimpleRNN"
    if h5py.is_hdf5(path) or path.suffix.lower() != ".keras":
        _read_hdf5(findings, path, "", "")
        return
    with zipfile.ZipFile(path) as archive:
        version = json.loads(archive.read("metadata.json"))["keras_version"]
        weights = io.BytesIO(archive.read("model.weights.h5"))
        _read_hdf5(findings, weights, archive.read("config.json").decode(), version)
