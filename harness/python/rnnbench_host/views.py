"""A hook's arguments as Python objects. No tensor is copied."""

import ctypes
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import header

# NumPy has no bf16, so a plugin gets its bits.
ELEMENTS = {"f32": "f4", "i32": "i4", "bf16": "u2", "f16": "f2", "i8": "i1", "u8": "u1"}
PER_LAYER = [role for role in header.ROLES if role.startswith(("weight_", "bias_", "grad_"))]
PER_LAYER.remove("weight_scales")

# Inputs too: their pages are protected, and a write to one is a finding like any plugin's.
_WRITABLE = 0x200
_memory_at = ctypes.pythonapi.PyMemoryView_FromMemory
_memory_at.argtypes = (ctypes.c_void_p, ctypes.c_ssize_t, ctypes.c_int)
_memory_at.restype = ctypes.py_object


def view_problem(address: int) -> SimpleNamespace:
    raw = header.Problem.from_address(address)
    fields = {field[0]: getattr(raw, field[0]) for field in raw._fields_}
    del fields["size"], fields["reserved"], fields["reserved_too"]
    fields.update({name: choices[fields[name]] for name, choices in header.CHOICES.items()})
    fields["train"] = fields.pop("pass") == "train"
    fields["directions"] = 2 if fields["direction"].startswith("bi") else 1
    return SimpleNamespace(**fields)


def _array(tensor: header.Tensor) -> Any:
    element = np.dtype(ELEMENTS[header.DTYPES[tensor.dtype]])
    shape, strides = tensor.dims[: tensor.rank], tensor.strides[: tensor.rank]
    span = 1 + sum((size - 1) * stride for size, stride in zip(shape, strides))
    # Not a ctypes array: each length would be a new type, which is kept for ever.
    memory = _memory_at(tensor.data, span * element.itemsize, _WRITABLE)
    return np.ndarray(shape, element, memory, strides=[s * element.itemsize for s in strides])


def view_call(address: int, problem: SimpleNamespace) -> SimpleNamespace:
    """A role that the call lacks is None. Parameters are indexed [layer][direction]."""
    raw = header.Call.from_address(address)
    arrays: dict[str, Any] = dict.fromkeys(header.ROLES)
    for index in range(raw.count):
        tensor = raw.tensors[index].contents
        role = header.ROLES[tensor.role]
        if role not in PER_LAYER:
            arrays[role] = _array(tensor)
            continue
        if arrays[role] is None:
            arrays[role] = [[None] * problem.directions for _ in range(problem.layers)]
        arrays[role][tensor.layer][tensor.direction] = _array(tensor)
    return SimpleNamespace(
        problem=problem, weights_version=raw.weights_version, backward=raw.backward, **arrays
    )
