"""rnnbench.h for ctypes. Names and the problem come from the header, so they cannot drift."""

import ctypes
import re
from pathlib import Path
from typing import Any, cast

TREE = Path(__file__).parents[4]
_CODE = re.sub(r"/\*.*?\*/", "", (TREE / "include/rnnbench.h").read_text(), flags=re.DOTALL)


def _enumerators(name: str) -> list[str]:
    body = _CODE.partition(f"enum rb_{name} {{")[2].partition("}")[0]
    return [word.lower() for word in re.findall(r"RB_(\w+)", body)]


def _bits(prefix: str) -> dict[str, int]:
    found = re.findall(rf"#define RB_{prefix}_(\w+) \(UINT64_C\(1\) << (\d+)\)", _CODE)
    return {name.lower(): 1 << int(bit) for name, bit in found}


FEATURES, CONVENTIONS = _bits("FEATURE"), _bits("CONVENTION")
ROLES, DTYPES = _enumerators("role"), _enumerators("dtype")
_TYPES: dict[str, type] = {
    "uint32_t": ctypes.c_uint32,
    "size_t": ctypes.c_size_t,
    "bool": ctypes.c_bool,
    "uint8_t": ctypes.c_uint8,
    "float": ctypes.c_float,
}


def _members(struct: str) -> list[tuple[str, str, int]]:
    """The type, the name and the length of each, which is 0 unless it is an array."""
    body = _CODE.partition(f"struct rb_{struct} {{")[2].partition("}")[0]
    return [
        (kind, name, int(length or 0))
        for kind, names in re.findall(r"((?:enum )?\w+) ([^;]+);", body)
        for name, length in re.findall(r"(\w+)(?:\[(\d+)\])?", names)
    ]


def _ctype(kind: str, length: int) -> type:
    element: Any = ctypes.c_uint32 if kind.startswith("enum") else _TYPES[kind]
    return cast(type, element * length if length else element)


def _fields(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


CHOICES = {
    name: _enumerators(kind.removeprefix("enum rb_"))
    for kind, name, _ in _members("problem")
    if kind.startswith("enum")
}


class Problem(ctypes.Structure):
    _fields_ = tuple((name, _ctype(kind, length)) for kind, name, length in _members("problem"))


class Tensor(ctypes.Structure):
    _fields_ = (
        *_fields(ctypes.c_uint32, "size role dtype rank"),
        ("dims", ctypes.c_size_t * 3),
        *_fields(ctypes.c_size_t, "layer direction data"),
        ("strides", ctypes.c_size_t * 3),
    )


class Call(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_uint32),
        ("problem", ctypes.c_void_p),
        ("weights_version", ctypes.c_uint64),
        ("count", ctypes.c_size_t),
        ("tensors", ctypes.POINTER(ctypes.POINTER(Tensor))),
        ("backward", ctypes.c_bool),
    )


class Report(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_uint32),
        *_fields(ctypes.c_uint64, "weights_bytes scratch_bytes workspace_bytes"),
        ("kernel", ctypes.c_char * 128),
        ("warning", ctypes.c_char * 256),
    )


class Reason(ctypes.Structure):
    _fields_ = (("text", ctypes.c_char * 256),)


def set_text(struct: ctypes.Structure, field: str, text: str) -> None:
    """Cut to fit, at a whole character."""
    room = getattr(type(struct), field).size - 1
    setattr(struct, field, text.encode(errors="replace")[:room].decode(errors="ignore").encode())
