"""Runs a script of the action as a runner would, but with none of the real environment."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[2] / "action"


class ActionTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = self.workspace = Path(folder.name)
        self.env = {
            "PATH": f"{self.root}:{os.environ['PATH']}",
            "HOME": str(self.root),
            "RUNNER_TEMP": str(self.root),
            "GITHUB_REPOSITORY": "me/kernel",
            "GITHUB_EVENT_PATH": str(self.root / "event"),
            "GITHUB_OUTPUT": str(self.root / "output"),
            "GITHUB_STEP_SUMMARY": str(self.root / "summary"),
        }

    def hide(self, *tools: str) -> None:
        """Takes them off the PATH. apt-get, which could bring them back, only records its words."""
        folder = self.root / "tools"
        folder.mkdir()
        (folder / "apt-get").write_text('#!/bin/sh\necho "$@" >>"$HOME/apt"\n')
        (folder / "sudo").write_text('#!/bin/sh\nexec "$@"\n')
        for stand_in in folder.iterdir():
            stand_in.chmod(0o755)
        for place in os.get_exec_path():
            for tool in Path(place).glob("*"):
                if tool.name not in tools and not os.path.lexists(folder / tool.name):
                    (folder / tool.name).symlink_to(tool)
        self.env["PATH"] = f"{self.root}:{folder}"

    def set_event(self, name: str, payload: object) -> None:
        self.env["GITHUB_EVENT_NAME"] = name
        (self.root / "event").write_text(json.dumps(payload))

    def run_command(self, *words: str | Path, code: int = 0, **env: str) -> str:
        done = subprocess.run(
            words,
            cwd=self.workspace,
            env=self.env | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, code, done.stdout)
        return done.stdout
