"""The tests of `rnnbench import` call it in process, since PyTorch takes seconds to start."""

import contextlib
import io
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import import_command
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file

Tensors = dict[str, NDArray[Any]]


class ImportTest(unittest.TestCase):
    """Each test starts in an empty folder, and imports into "out"."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def run_import(self, *words: str, nonlinearity: str = "", code: int = 0) -> str:
        """Gives what was printed."""
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            status = import_command.main("out", nonlinearity, *words)
        self.assertEqual(status, code, printed.getvalue())
        return printed.getvalue()

    def assert_written(self, *stems: str) -> None:
        found = [path.stem for path in Path("out").glob("*")]
        self.assertCountEqual(found, stems)

    def assert_oracle_agrees(self) -> None:
        """Holds the expected values of every file against the naive plugin."""
        files = sorted(Path("out").glob("*"))
        check = ["rnnbench", "check", "--impl", "naive", "--checks", "values"]
        done = subprocess.run([*check, *files], capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertIn(f"{len(files)} passed", done.stdout)


def path_of(stem: str) -> str:
    return f"out/{stem}.safetensors"


def tensors_of(stem: str) -> Tensors:
    return dict(load_file(path_of(stem)))


def case_of(stem: str) -> str:
    with safe_open(path_of(stem), "np") as file:
        return str(file.metadata()["case"])


def assert_close(found: Any, wanted: Any) -> None:
    np.testing.assert_allclose(found, wanted, atol=1e-5)
