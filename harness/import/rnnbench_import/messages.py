"""The two ways in which an import fails, and how it speaks. This needs no library."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO


class BadInput(Exception):
    """Nothing can be imported."""


class Inexpressible(Exception):
    """One layer has no equivalent."""


def say(text: str, stream: TextIO | None = None) -> None:
    """Names come from the model, so control characters are spelt out."""
    shown = (letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
    print("".join(shown), file=stream or sys.stderr)


def first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0]


@contextmanager
def reading(format_name: str) -> Iterator[None]:
    """The formats' libraries raise errors of every kind on a damaged file."""
    try:
        yield
    except (BadInput, ImportError):
        raise
    except Exception as error:
        raise BadInput(
            f"cannot be read as {format_name}; it is cut short, damaged or of another "
            f"format ({first_line(error)})"
        ) from error
