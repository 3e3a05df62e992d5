"""Saves the RNN layers of a running PyTorch model, with the inputs that they get."""

import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from torch import nn

from .files import write_files
from .findings import Findings
from .messages import BadInput
from .recorder import Recorder


@contextmanager
def capture(model: nn.Module, folder: str | Path) -> Iterator[list[Path]]:
    """Writes the first call of each layer inside the block, and then fills the list.

    with capture(model, "layers") as files:
        model(x)
    """
    files: list[Path] = []
    recorder = Recorder(model)
    with recorder.recording():
        yield files
    files += write_files(recorder.finish(), Path(folder))


def run_script(path: Path, arguments: list[str]) -> Findings:
    """As `python script.py` would. Ctrl-C ends it early, and keeps what has been seen."""
    sys.argv = [str(path), *arguments]
    sys.path.insert(0, str(path.resolve().parent))
    recorder = Recorder(None)
    try:
        with recorder.recording():
            runpy.run_path(str(path), run_name="__main__")
    except KeyboardInterrupt:
        pass
    except SystemExit as end:
        if end.code:
            raise BadInput(f"the script failed: {end.code}") from end
    except Exception as error:
        traceback.print_exc()
        raise BadInput("the script failed") from error
    return recorder.finish()
