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
from safetensors.numpy import load_file, save_file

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

    def assert_refuses_damage(self, path: str) -> None:
        """Cut short anywhere, or of another format, the file is refused and nothing is written."""
        content = Path(path).read_bytes()
        cuts = [content[: len(content) * eighths // 8] for eighths in range(8)]
        foreign = [b"\x89PNG\r\n\x1a\n" + bytes(range(256)), b"PK\x05\x06" + bytes(18)]
        for damaged in (*cuts, content[:-5], *foreign):
            Path(path).write_bytes(damaged)
            self.assertRegex(
                self.run_import(path, code=2), "^rnnbench: .*: (cannot be read|has no)"
            )
        self.assertFalse(Path("out").exists())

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


def expect(stem: str, **outputs: Any) -> None:
    """Puts a framework's outputs into a file, for assert_oracle_agrees."""
    stored = {name: np.ascontiguousarray(values) for name, values in outputs.items()}
    save_file(tensors_of(stem) | stored, path_of(stem), {"case": case_of(stem)})


def assert_close(found: Any, wanted: Any) -> None:
    np.testing.assert_allclose(found, wanted, atol=1e-5)
