# `make test`; TEST_FLAGS goes to Criterion, as in TEST_FLAGS='--filter "oracle/*"'.

TESTS := $(BUILD)/tests/rnnbench-tests
TEST_OBJECTS := $(call objects_of,harness/tests/*.c)
FRAMEWORK_TESTS := $(BUILD)/tests/framework-tests
FRAMEWORK_TEST_OBJECTS := $(call objects_of,harness/tests/frameworks/*.c harness/tests/support.c \
	harness/tests/skips.c)
TEST_CFLAGS = $(call pkg_cflags,criterion) -Iimpls -DRB_SOURCE_DIR='"$(CURDIR)"' \
	-DRB_BUILD_DIR='"$(abspath $(BUILD))"'

$(sort $(TEST_OBJECTS) $(FRAMEWORK_TEST_OBJECTS)): OBJECT_CFLAGS = $(TEST_CFLAGS)
$(sort $(TEST_OBJECTS) $(FRAMEWORK_TEST_OBJECTS)): | need-criterion

$(TESTS): $(TEST_OBJECTS)
$(FRAMEWORK_TESTS): $(FRAMEWORK_TEST_OBJECTS)
$(TESTS) $(FRAMEWORK_TESTS): $(HARNESS_OBJECTS)
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(LINK_HARNESS) $(call pkg_libs,criterion)

MOCK := $(BUILD)/tests/mock.so
MOCK_OBJECT := $(call objects_of,harness/tests/mock/mock.c)
$(MOCK_OBJECT): OBJECT_CFLAGS = -fPIC -DRB_BUILD_DIR='"$(abspath $(BUILD))"'
$(MOCK): $(MOCK_OBJECT)

# Without abort_on_error, Criterion would pass a test that leaks. The default quarantine, 256 MiB,
# is mostly page faults in short-lived workers.
.PHONY: test
test: all $(TESTS) $(MOCK) | need-gnuplot
	ASAN_OPTIONS=abort_on_error=1:quarantine_size_mb=16 $(TESTS) $(TEST_FLAGS)

# Every planted fault, and the suites that neither time a kernel nor check many cases.
QUICK_SUITES := activation case_model cases cases_benchdnn cases_csv cases_logs cell_options corners \
	exec file_sweep files flags help known oracle packaging plan planted plugins portability report \
	store stored_gate tensor_file topology verdict
.PHONY: test-quick
test-quick:
	@$(MAKE) test TEST_FLAGS="--filter '@($(shell echo $(QUICK_SUITES) | tr ' ' '|'))/*'"

# All that needs Python's packages, in the interpreter of RNNBENCH_PYTHON.
# With ONNXRUNTIME_PREFIX it covers that plugin too.
.PHONY: test-frameworks
test-frameworks: export RNNBENCH_PYTHON ?= python3
test-frameworks: export PATH := $(abspath $(BUILD))/bin:$(PATH)
test-frameworks: all $(FRAMEWORK_TESTS)
	$(FRAMEWORK_TESTS) $(TEST_FLAGS)
	PYTHONPATH=$(abspath $(IMPORT_DIR)) "$$RNNBENCH_PYTHON" -B -m unittest discover -s harness/tests/import
