"""What a reader finds in a model."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TextIO, TypeAlias

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array: TypeAlias = NDArray[Any]

# For a model that does not say. A sweep gives any other sizes.
DEFAULT_SEQ, DEFAULT_BATCH = 25, 1


class BadInput(Exception):
    """Nothing can be imported."""


class Inexpressible(Exception):
    """One layer has no equivalent."""


@dataclass
class Layer:
    name: str
    case: str
    tensors: dict[str, Array]


@dataclass
class Findings:
    if_none: str  # What to tell the user of a model without layers.
    layers: list[Layer] = field(default_factory=list)
    left_out: int = 0

    def add(self, name: str, case: str, tensors: dict[str, Array]) -> None:
        for tensor, values in tensors.items():
            if not abs(values).max(initial=0) < float("inf"):
                raise Inexpressible(f"its {tensor} holds NaN or infinity")
        self.layers.append(Layer(name, case, tensors))

    def leave_out(self, name: str, reason: str) -> None:
        self.left_out += 1
        note(name, f"left out: {reason}")

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        try:
            yield
        except Inexpressible as reason:
            self.leave_out(name, str(reason))


def say(text: str, stream: TextIO | None = None) -> None:
    """Names come from the model, so control characters are spelt out."""
    shown = (letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
    print("".join(shown), file=stream or sys.stderr)


def note(layer: str, text: str) -> None:
    say(f"rnnbench: layer '{layer}': {text}")


def note_conversion(layer: str, types: set[str]) -> None:
    for stored in sorted(types - {"float32"}):
        how = "rounded" if stored == "float64" else "widened exactly"
        note(layer, f"its {stored} weights are {how} to f32")


def first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0]
