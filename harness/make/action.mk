# `make test-action`: the GitHub action's scripts, against a mock of GitHub on the loopback address.

.PHONY: test-action
test-action: | $(needs_test-action:%=need-%)
	python3 -B -m unittest discover -s harness/tests/action
