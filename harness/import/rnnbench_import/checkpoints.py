"""Reads the values of a PyTorch checkpoint by their dotted names, without running its code."""

import pickle
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open

from .findings import BadInput, first_line

# Before this version, a crafted file could run code in spite of weights_only.
FIRST_SAFE_TORCH = "2.6"
# A pickled module keeps its children and weights in these.
MODULE_TABLES = ("_modules", "_parameters", "_buffers")


class Inert:
    """Takes the place of any class or function that a checkpoint names, and only holds data."""

    state: object = None

    def __init__(self, *_arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        self.state = state


def _unpickle(path: Path) -> object:
    if torch.__version__ < FIRST_SAFE_TORCH:
        raise BadInput(
            f"PyTorch {torch.__version__} cannot read a checkpoint safely; use "
            f"{FIRST_SAFE_TORCH} or later, or a .safetensors file"
        )
    stand_ins: list[Any] = []
    is_zip = zipfile.is_zipfile(path)
    if is_zip:
        with zipfile.ZipFile(path) as archive:
            if any(name.endswith("/constants.pkl") for name in archive.namelist()):
                raise BadInput(
                    "is TorchScript, which is code; if you trust it, save "
                    "torch.jit.load(path).state_dict() and import that"
                )
        names = torch.serialization.get_unsafe_globals_in_checkpoint(path)
        stand_ins = [(Inert, name) for name in names]
    with torch.serialization.safe_globals(stand_ins), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return torch.load(path, map_location="cpu", weights_only=True, mmap=is_zip)


def _flatten(value: object, name: str, seen: set[int]) -> Iterator[tuple[str, object]]:
    if isinstance(value, Inert):
        value = value.state
    if not isinstance(value, (dict, list, tuple)):
        yield name, value
    elif id(value) not in seen:
        seen.add(id(value))
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            dotted = f"{name}.{key}" if name else str(key)
            yield from _flatten(item, name if key in MODULE_TABLES else dotted, seen)


def _read_safetensors(path: Path) -> dict[str, object]:
    with safe_open(path, "pt") as file:
        names = list(file.keys())
        if "case" in (file.metadata() or {}) and "x" in names:
            raise BadInput("is a tensor file already; give it to 'rnnbench run'")
        return {name: file.get_tensor(name) for name in names}


def read_values(path: Path) -> dict[str, object]:
    try:
        if path.suffix.lower() == ".safetensors":
            return _read_safetensors(path)
        return dict(_flatten(_unpickle(path), "", set()))
    except BadInput:
        raise
    except pickle.UnpicklingError as error:
        # PyTorch's own words advise loading it unsafely.
        raise BadInput(
            "is damaged, or cannot be read without running code from it; save the "
            "model's state_dict() with torch.save's defaults, and import that"
        ) from error
    except Exception as error:  # The libraries raise all kinds.
        raise BadInput(f"cannot be read as a checkpoint: {first_line(error)}") from error
