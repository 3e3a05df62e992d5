"""With a stand-in that records its arguments. tests/install.sh runs the real program."""

import os
import unittest

from action_support import SCRIPTS, ActionTest

STAND_IN = '#!/bin/bash\nprintf "%s\\0" "$@" >"$HOME/words"\nexit "${CODE:-0}"\n'
HISTORY = """
git config --global user.name a; git config --global user.email a@example.invalid
git init -q -b main origin; cd origin
commit() { git commit -q --allow-empty -m "$1"; git rev-parse HEAD; }
commit fork-point; git branch change; commit tip
git checkout -q change; commit change
git checkout -q -b merged main; git merge -q --no-edit change >/dev/null; git rev-parse HEAD
git clone -q --depth 1 "file://$PWD" ../checkout
"""


class Gate(ActionTest):
    def setUp(self) -> None:
        super().setUp()
        (self.root / "rnnbench").write_text(STAND_IN)
        (self.root / "rnnbench").chmod(0o755)
        commits = self.run_command("bash", "-ec", HISTORY).split()
        self.fork_point, self.tip, _, self.env["GITHUB_SHA"] = commits
        self.workspace = self.root / "checkout"
        self.env |= {
            "INPUT_BUILD": "make",
            "INPUT_PLUGIN": "my.so",
            "INPUT_CASES": "smoke",
            "INPUT_FLAGS": "",
            "INPUT_BASE": "",
        }
        # The event's base can be older than the one that was merged into.
        base = {"sha": self.fork_point}
        self.set_event("pull_request", {"pull_request": {"base": base}})

    def gate(self, code: int = 0, **env: str) -> list[str]:
        self.run_command(SCRIPTS / "gate.sh", code=code, **env)
        return (self.root / "words").read_text().split("\0")[:-1]

    def assert_base(self, commit: str, **env: str) -> None:
        self.assertEqual(self.gate(0, **env)[:3], ["gate", "--base", commit])
        self.run_command("git", "cat-file", "-e", commit)

    def assert_refused(self, reason: str, **env: str) -> None:
        self.assertIn(reason, self.run_command(SCRIPTS / "gate.sh", code=2, **env))
        self.assertFalse((self.root / "words").exists())

    def test_the_base_is_found_and_fetched(self) -> None:
        self.assert_base(self.tip)
        self.assert_base(self.fork_point, GITHUB_SHA="another")
        self.assert_base(self.tip, INPUT_BASE="origin/main")
        self.set_event("push", {"before": self.fork_point})
        self.assert_base(self.fork_point)

    def test_a_branch_is_fetched_down_to_its_merge_base(self) -> None:
        url = (self.root / "origin").as_uri()
        self.run_command("git", "clone", "-q", "--depth=1", "-b", "change", url, "../branch")
        self.workspace = self.root / "branch"
        self.assert_base(self.tip, INPUT_BASE="origin/main")
        found = self.run_command("git", "merge-base", "HEAD", self.tip)
        self.assertEqual(found.strip(), self.fork_point)

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a folder away")
    def test_a_container_with_no_jq_gates_another_users_checkout(self) -> None:
        self.run_command("git", "init", "-q", "inner")
        self.run_command("chown", "-R", "1001", ".")
        self.hide("jq")
        self.assert_base(self.tip)
        self.run_command("git", "-C", "inner", "status")

    def test_a_base_that_is_both_a_tag_and_a_branch_is_refused(self) -> None:
        self.run_command("git", "branch", "both")
        self.run_command("git", "tag", "both")
        self.assert_refused("both a tag and a branch", INPUT_BASE="both")
        self.assert_base(self.env["GITHUB_SHA"], INPUT_BASE="refs/heads/both")

    def test_inputs_stay_text(self) -> None:
        build = 'cc "$(touch ran)" -o my.so\nstrip my.so'
        words = self.gate(
            INPUT_BUILD=build,
            INPUT_CASES="'my cases.csv' .*\nhidden=8..64*2 ;$(id)",
            INPUT_FLAGS="--threshold 5%",
        )
        self.assertEqual(words[3:7], ["--build", build, "--plugin", "my.so"])
        self.assertEqual(
            words[11:],
            ["--threshold", "5%", "my cases.csv", ".*", "hidden=8..64*2", ";$(id)"],
        )
        self.assertFalse((self.workspace / "ran").exists())

    def test_emulated_cpus_and_their_builds_reach_the_gate(self) -> None:
        words = self.gate(INPUT_EMULATE="neon, rvv128", INPUT_CROSS_PLUGIN="'my arm.so' rv.so")
        self.assertEqual(
            words[11:],
            ["--cross-plugin=my arm.so", "--cross-plugin=rv.so", "--emulate=neon, rvv128", "smoke"],
        )

    def test_the_exit_code_is_the_gates(self) -> None:
        self.gate(3, CODE="3")
        self.assertIn("exit-code=3\n", (self.root / "output").read_text())

    def test_what_cannot_be_gated_is_refused(self) -> None:
        self.assert_refused("a quote is not closed", INPUT_CASES="smoke 'a")
        self.assert_refused("'build' and 'plugin'", INPUT_BUILD="")
        self.assert_refused("cannot fetch the base", INPUT_BASE="--all")
        self.assert_refused("use pull_request", GITHUB_EVENT_NAME="pull_request_target")
        self.set_event("push", {"before": "0" * 40})
        self.assert_refused("this event has no base")
