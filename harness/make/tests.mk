# `make test`; TEST_FLAGS goes to Criterion, as in TEST_FLAGS='--filter "oracle/*"'.

TESTS := $(BUILD)/tests/rnnbench-tests
TEST_OBJECTS := $(call objects_of,harness/tests/*.c)
TEST_CFLAGS = $(call pkg_cflags,criterion) -DRB_SOURCE_DIR='"$(CURDIR)"' \
	-DRB_BUILD_DIR='"$(abspath $(BUILD))"'

$(TEST_OBJECTS): OBJECT_CFLAGS = $(TEST_CFLAGS)
$(TEST_OBJECTS): | need-criterion

$(TESTS): $(TEST_OBJECTS) $(HARNESS_OBJECTS)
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
