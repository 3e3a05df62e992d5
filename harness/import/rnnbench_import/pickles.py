"""Reads what torch.save and torch.jit.save write, without running any code that it names.

torch.load is of no use here. With weights_only it refuses ordinary checkpoints, and without it
runs their code. This unpickler imports nothing: every name becomes a class that only holds data.
"""

from __future__ import annotations

import functools
import os
import pickle
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import torch
from torch import Tensor

from .messages import Inexpressible

OLD_FORMAT_MAGIC = 0x1950A86A20F9469CFC6C
STORAGE_TYPES = {
    "FloatStorage": torch.float32,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "DoubleStorage": torch.float64,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "ShortStorage": torch.int16,
    "CharStorage": torch.int8,
    "ByteStorage": torch.uint8,
    "BoolStorage": torch.bool,
    "QInt8Storage": torch.int8,
    "QUInt8Storage": torch.uint8,
    "QInt32Storage": torch.int32,
    "ComplexFloatStorage": torch.complex64,
    "ComplexDoubleStorage": torch.complex128,
}
# A pickled module keeps its children and weights in these.
MODULE_TABLES = ("_modules", "_parameters", "_buffers")


class Inert:
    """The result of calling a class or function that a pickle names: all that it was given."""

    origin = ""  # The dotted name.
    arguments: tuple[Any, ...]
    entries: list[tuple[object, object]]
    state: object

    def __new__(cls, *arguments: Any, **_keywords: object) -> Inert:
        self = super().__new__(cls)
        self.arguments, self.entries, self.state = arguments, [], None
        if cls.origin == "collections.OrderedDict" and arguments:  # As Python 2 wrote it.
            self.entries = list(arguments[0])
            self.arguments = ()
        return self

    def __call__(self, *arguments: object) -> Inert:
        return Inert(*arguments)

    def __setstate__(self, state: object) -> None:
        self.state = state

    def __setitem__(self, key: object, value: object) -> None:
        self.entries.append((key, value))

    def append(self, value: object) -> None:
        self.entries.append((len(self.entries), value))


class Storage:
    """The place of some tensors' bytes. They are read only if a layer needs them."""

    def __init__(self, kind: type[Inert], key: str, offset: int) -> None:
        self.dtype = STORAGE_TYPES.get(kind.origin.rpartition(".")[2])
        self.key, self.offset = key, offset


class Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="latin-1")
        self.storages: dict[str, Storage] = {}

    def find_class(self, module: str, name: str) -> type[Inert]:
        return type("Inert", (Inert,), {"origin": f"{module}.{name}"})

    def persistent_load(self, identity: Any) -> object:
        if identity[0] == "module":  # The old format keeps a module's source beside its class.
            return identity[1]
        _, kind, key, _, _, *view = identity
        self.storages[key] = Storage(kind, key, view[0][1] if any(view) else 0)
        return self.storages[key]


def is_tensor(value: object) -> bool:
    return isinstance(value, Inert) and value.origin.startswith(
        ("torch._utils._rebuild_", "torch._tensor._rebuild_")
    )


def _entries(value: object) -> list[tuple[object, object]]:
    """An entry whose key is None adds nothing to the dotted name."""
    if isinstance(value, Inert):
        states = value.state if isinstance(value.state, tuple) else (value.state,)
        return [*value.entries, *((None, part) for part in (*states, *value.arguments))]
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, (list, tuple)) else []


def _flatten(value: object, name: str, seen: set[int]) -> Iterator[tuple[str, object]]:
    yield name, value
    if not is_tensor(value) and id(value) not in seen:
        seen.add(id(value))
        for position, (key, item) in enumerate(_entries(value)):
            word = str(key if isinstance(key, (str, int)) else position)
            dotted = f"{name}.{word}" if name else word
            yield from _flatten(item, name if key is None or key in MODULE_TABLES else dotted, seen)


class Pickled:
    """Every value of a checkpoint, by its dotted name."""

    def __init__(self, root: object, read_storage: Callable[[str], bytes]) -> None:
        self.values: dict[str, object] = {}
        for name, value in _flatten(root, "", set()):
            self.values.setdefault(name, value)
        # With cuDNN, all the weights of a layer lie in one storage.
        self._read_storage = functools.lru_cache(1)(lambda key: bytearray(read_storage(key)))

    def tensor(self, name: str) -> Tensor:
        value: Any = self.values[name]
        while "_rebuild_parameter" in value.origin or "_rebuild_from_type" in value.origin:
            first, *others = value.arguments
            value = first if isinstance(first, Inert) else first(*others[1])
        if not value.origin.endswith(("_rebuild_tensor", "_rebuild_tensor_v2")):
            raise Inexpressible(f"its {name} holds no dense floating-point values")
        storage, offset, shape, strides = value.arguments[:4]
        flat = torch.frombuffer(self._read_storage(storage.key), dtype=storage.dtype)
        return flat.as_strided(shape, strides, storage.offset + offset)


def _read_old_format(file: IO[bytes]) -> Pickled:
    """Five pickles, of which the fourth is the content, and then each storage after its size."""
    if Unpickler(file).load() != OLD_FORMAT_MAGIC:
        raise ValueError("it is a pickle, but not one of torch.save's")
    for _ in ("version", "platform"):
        Unpickler(file).load()
    content = Unpickler(file)
    root = content.load()
    places = {}
    for key in Unpickler(file).load():
        dtype = content.storages[key].dtype
        size = int.from_bytes(file.read(8), "little") * (dtype.itemsize if dtype else 1)
        places[key] = size, file.tell()
        if file.seek(size, os.SEEK_CUR) > os.fstat(file.fileno()).st_size:
            raise EOFError("it ends inside a tensor")
    return Pickled(root, lambda key: os.pread(file.fileno(), *places[key]))


@contextmanager
def open_pickled(path: Path) -> Iterator[Pickled]:
    with path.open("rb") as file:
        if file.peek(2)[:2] != b"PK":
            yield _read_old_format(file)
            return
        with zipfile.ZipFile(file) as archive:
            folder = archive.namelist()[0].partition("/")[0]
            order = f"{folder}/byteorder"
            if order in archive.namelist() and archive.read(order) != b"little":
                raise ValueError("it was saved on a big-endian machine")
            with archive.open(f"{folder}/data.pkl") as content:
                root = Unpickler(content).load()
            yield Pickled(root, lambda key: archive.read(f"{folder}/data/{key}"))
