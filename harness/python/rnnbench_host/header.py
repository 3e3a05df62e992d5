"""rnnbench.h for ctypes. Names are read from the installed header, so they cannot drift."""

import ctypes
import re
from pathlib import Path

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
CHOICES = {
    "mode": _enumerators("mode"),
    "direction": _enumerators("direction"),
    "req": _enumerators("req"),
    "dtype": DTYPES,
    "layout": _enumerators("layout"),
}


def _fields(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


class Problem(ctypes.Structure):
    _fields_ = (
        *_fields(ctypes.c_uint32, "size mode direction train req dtype"),
        *_fields(ctypes.c_size_t, "layers input hidden proj seq batch"),
        *_fields(ctypes.c_bool, "peephole bias state final lengths"),
        ("reserved", ctypes.c_uint8 * 3),
        *_fields(ctypes.c_uint32, "layout gap"),
        *_fields(ctypes.c_bool, "common_scale common_proj_scale full_weights"),
    )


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
