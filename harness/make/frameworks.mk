# `make test-frameworks`: all that needs Python's packages, in the interpreter of RNNBENCH_PYTHON.
# With ONNXRUNTIME_PREFIX it covers that plugin too.

.PHONY: test-frameworks
test-frameworks: export RNNBENCH_PYTHON ?= python3
test-frameworks: export PATH := $(abspath $(BUILD))/bin:$(PATH)
test-frameworks: all $(FRAMEWORK_TESTS)
	$(FRAMEWORK_TESTS) $(TEST_FLAGS)
	PYTHONPATH=$(abspath $(IMPORT_DIR)) "$$RNNBENCH_PYTHON" -B -m unittest discover -s harness/tests/import
