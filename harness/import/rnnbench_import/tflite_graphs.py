"""A TFLite file's operators and tensors. Fields have the numbers of TFLite's schema.fbs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from flatbuffers import number_types as types
from flatbuffers.table import Table

from .layers import Array
from .messages import Inexpressible

DEQUANTIZE = 6
ELEMENT_TYPES = {0: "<f4", 1: "<f2", 2: "<i4", 3: "u1", 4: "<i8", 7: "<i2", 9: "i1"}


class Record:
    """One table of the flatbuffer."""

    def __init__(self, content: bytes, position: int) -> None:
        self._table = Table(content, position)

    def _offset(self, field: int) -> int:
        return int(self._table.Offset(4 + 2 * field))

    def _at(self, position: int) -> Record:
        return Record(self._table.Bytes, self._table.Indirect(position))

    def number(self, field: int, kind: Any, default: float = 0) -> Any:
        return self._table.GetSlot(4 + 2 * field, default, kind)

    def numbers(self, field: int, kind: Any) -> Array:
        offset = self._offset(field)
        return np.asarray(self._table.GetVectorAsNumpy(kind, offset) if offset else [])

    def text(self, field: int) -> str:
        return str(self.numbers(field, types.Uint8Flags).tobytes(), errors="replace")

    def record(self, field: int) -> Record | None:
        offset = self._offset(field)
        return self._at(self._table.Pos + offset) if offset else None

    def records(self, field: int) -> list[Record]:
        offset = self._offset(field)
        count = self._table.VectorLen(offset) if offset else 0
        return [self._at(self._table.Vector(offset) + 4 * index) for index in range(count)]


class Tensor:
    def __init__(self, record: Record, buffers: list[bytes]) -> None:
        self.name = record.text(3)
        self.shape: list[int] = record.numbers(0, types.Int32Flags).tolist()
        signature = record.numbers(7, types.Int32Flags).tolist() or self.shape
        self.fixed_sizes = [size if size > 0 else None for size in signature]
        self._type = ELEMENT_TYPES.get(record.number(1, types.Int8Flags))
        self._data = buffers[record.number(2, types.Uint32Flags)]
        self._quantization, self._is_sparse = record.record(4), record.record(6) is not None

    @property
    def is_quantised(self) -> bool:
        return self._type is not None and np.dtype(self._type).kind != "f"

    def values(self) -> Array:
        """Dequantised, if they are integers."""
        if not self._data:
            raise Inexpressible(f"its '{self.name}' is not known until the model runs")
        if self._type is None or self._is_sparse:
            raise Inexpressible(f"its '{self.name}' is sparse, or of a type that is not read")
        values = np.frombuffer(self._data, self._type).reshape(self.shape)
        if not self.is_quantised or self._quantization is None:
            return values
        along = [1] * values.ndim
        along[self._quantization.number(6, types.Int32Flags)] = -1
        scale = self._quantization.numbers(2, types.Float32Flags).reshape(along)
        zero = self._quantization.numbers(3, types.Int64Flags).reshape(along)
        return np.asarray((values - zero) * scale, np.float32)


@dataclass(frozen=True)
class Operator:
    code: int
    custom_name: str
    name: str  # Its first output's.
    inputs: dict[int, Tensor]  # By position; an optional one may be absent.
    options: Record | None


def _buffer(record: Record, content: bytes) -> bytes:
    """A model of over 2 GB keeps its buffers after the flatbuffer."""
    offset, size = (record.number(field, types.Uint64Flags) for field in (1, 2))
    if offset + size > len(content):
        raise EOFError("it ends inside a tensor")
    return content[offset : offset + size] or record.numbers(0, types.Uint8Flags).tobytes()


def read_operators(content: bytes) -> list[Operator]:
    """Of every subgraph."""
    if content[4:8] != b"TFL3":
        raise ValueError("it lacks the mark TFL3")
    model = Record(content, int.from_bytes(content[:4], "little"))
    # Codes outgrew their first field, of one byte.
    codes = [
        (max(code.number(0, types.Int8Flags), code.number(3, types.Int32Flags)), code.text(1))
        for code in model.records(1)
    ]
    buffers = [_buffer(record, content) for record in model.records(4)]
    operators = []
    for graph in model.records(2):
        tensors = [Tensor(record, buffers) for record in graph.records(0)]
        for record in graph.records(3):
            code, custom_name = codes[record.number(0, types.Uint32Flags)]
            given, results = (record.numbers(field, types.Int32Flags) for field in (1, 2))
            inputs = {place: tensors[index] for place, index in enumerate(given) if index >= 0}
            name = tensors[results[0]].name if results.size else ""
            operators.append(Operator(code, custom_name, name, inputs, record.record(4)))
            if code == DEQUANTIZE:  # Half-precision weights reach their operator through this.
                tensors[results[0]] = inputs[0]
    return operators
