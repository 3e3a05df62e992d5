"""The worker of a Python plugin: run_plugin.py PLUGIN 'CPU...', with its library preloaded."""

from __future__ import annotations

import ctypes
import gc
import os
import sys
import traceback
from pathlib import Path
from types import TracebackType

LIBRARY_FD = 4
worker = ctypes.CDLL(None)


def explain(kind: type[BaseException], error: BaseException, frames: TracebackType | None) -> None:
    """Stands in for sys.excepthook, and leaves out the frames that are not the plugin's."""
    report = traceback.TracebackException(kind, error, frames)
    ours = (str(Path(__file__).parent), "<frozen importlib")
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(ours)]
    summary = f"{kind.__name__}: {error}".splitlines()[0]
    lines = "".join(report.format()) if report.stack or kind is SyntaxError else ""
    worker.rb_python_explain(summary.encode(errors="replace"), lines.encode(errors="replace"))


def spare_children_the_preload() -> None:
    os.close(LIBRARY_FD)
    os.environ["LD_PRELOAD"] = os.environ["LD_PRELOAD"].partition(" ")[2]


def main(path: str, placement: str) -> int:
    spare_children_the_preload()
    if not worker.rb_worker_begin(os.fsencode(placement)):
        return 2
    sys.excepthook = explain
    try:
        from rnnbench_host import imports

        imports.report_modules()
        imports.prefer_own_tree()
        from rnnbench_host.plugin import LoadedPlugin

        plugin = LoadedPlugin(Path(path))
    except Exception as error:
        explain(type(error), error, error.__traceback__)
        return int(worker.rb_python_refuse())
    # A collection would otherwise walk, and in a fork copy, all that a framework has imported.
    gc.freeze()
    paths = [path.encode(errors="replace") for path in plugin.paths]
    return int(
        worker.rb_python_serve(
            ctypes.py_object(plugin),
            ctypes.c_uint64(plugin.features),
            ctypes.c_uint64(plugin.conventions),
            ctypes.c_float(plugin.activation_error),
            ctypes.c_float(plugin.cell_limit),
            plugin.version.encode(errors="replace"),
            (ctypes.c_char_p * (len(paths) + 1))(*paths),
        )
    )


if __name__ == "__main__":
    worker.rb_worker_begin.restype = ctypes.c_bool
    os._exit(main(*sys.argv[1:]))
