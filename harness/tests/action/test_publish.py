import threading

from action_support import SCRIPTS, ActionTest
from mock_github import TOKEN, MockGitHub

PERSON = {"login": "ann", "type": "User"}


class Publish(ActionTest):
    def setUp(self) -> None:
        super().setUp()
        self.github = MockGitHub()
        threading.Thread(target=self.github.serve_forever, args=(0.01,)).start()
        self.addCleanup(self.github.server_close)
        self.addCleanup(self.github.shutdown)
        self.env |= {
            "GITHUB_API_URL": self.github.url,
            "GATE_FOLDER": str(self.root),
            "INPUT_TOKEN": TOKEN,
            "INPUT_PLUGIN": "my.so",
            "INPUT_NAME": "",
        }
        self.open_pull_request_from("me/kernel")

    def open_pull_request_from(self, repository: str) -> None:
        head = {"repo": {"full_name": repository}}
        self.set_event("pull_request", {"pull_request": {"number": 7, "head": head}})

    def publish(self, report: str, **env: str) -> str:
        (self.root / "gate.md").write_text(report)
        printed = self.run_command(SCRIPTS / "publish.sh", code=0, **env)
        self.assertTrue((self.root / "summary").read_text().endswith(report))
        self.assertNotIn(TOKEN, printed)
        return printed

    def reports(self) -> list[str]:
        return [item["body"].partition("-->\n\n")[2] for item in self.github.comments]

    def test_one_comment_is_kept_up_to_date(self) -> None:
        self.publish("first")
        awkward = '"quoted" \\n $(false) `x` @file µs\n| a |\n'
        self.publish(awkward)
        self.assertEqual(self.reports(), [awkward])

    def test_a_gate_that_did_not_finish_replaces_a_pass(self) -> None:
        self.publish("PASS")
        self.publish("", GATE_FOLDER="")
        self.assertRegex("".join(self.reports()), r"^\*\*rnnbench: the gate did not")

    def test_a_job_that_never_ends_leaves_no_pass(self) -> None:
        self.run_command(SCRIPTS / "publish.sh", "begin")
        self.assertEqual(self.reports(), [])
        self.publish("PASS")
        self.run_command(SCRIPTS / "publish.sh", "begin")
        self.assertRegex("".join(self.reports()), r"^\*\*rnnbench: no verdict yet")
        steps = (SCRIPTS.parents[1] / ".github/actions/gate/action.yml").read_text()
        self.assertRegex(steps, r'(?s)publish.sh" begin.*install.sh.*always\(\).*publish.sh')

    def test_tools_that_cannot_be_had_are_a_warning(self) -> None:
        self.hide("jq")
        self.assertIn("::warning::Could not comment", self.publish("PASS"))
        self.assertRegex((self.root / "apt").read_text(), r"install .* jq\n")

    def test_each_name_and_plugin_has_its_own_comment(self) -> None:
        self.publish("a")
        self.publish("b", INPUT_NAME="arm --> $(x)")
        self.publish("c", INPUT_PLUGIN="other.so")
        self.publish("d", INPUT_NAME="arm --> $(x)")
        self.assertEqual(self.reports(), ["a", "d", "c"])

    def test_it_is_found_on_a_later_page_and_a_pasted_copy_is_left_alone(self) -> None:
        self.publish("old")
        pasted = self.github.comments.pop()["body"]
        for _ in range(100):
            self.github.add(PERSON, pasted)
        self.publish("first")
        self.publish("second")
        self.assertEqual(self.reports(), ["old"] * 100 + ["second"])

    def test_a_personal_token_updates_its_own_comment(self) -> None:
        self.publish("by the bot")
        self.github.user = PERSON
        self.publish("first")
        self.publish("second")
        self.assertEqual(self.reports(), ["by the bot", "second"])

    def test_forks_pushes_and_no_token_get_only_the_summary(self) -> None:
        self.publish("no token", INPUT_TOKEN="")
        self.open_pull_request_from("other/kernel")
        self.assertIn("::notice::A fork", self.publish("fork"))
        self.set_event("push", {})
        self.publish("push")
        self.assertEqual(self.github.requests, 0)

    def test_a_refusal_is_a_warning_and_adds_no_second_comment(self) -> None:
        self.publish("first")
        for method in ("GET", "PATCH"):
            self.github.refused_methods = {method}
            self.assertIn("::warning::Could not comment", self.publish("second"))
        self.assertEqual(self.reports(), ["first"])
