# Benchmarks: outside the tests, because their figures depend on the machine.

BURDENED := $(BUILD)/bench/burdened.so
KERNEL_BENCH := $(BUILD)/bench/kernels

$(BUILD)/obj/harness/bench/burdened.o: OBJECT_CFLAGS = -fPIC
$(BURDENED): $(BUILD)/obj/harness/bench/burdened.o

$(KERNEL_BENCH): $(call objects_of,harness/bench/kernels.c harness/bench/bare.c) $(HARNESS_OBJECTS)
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(LINK_HARNESS)

.PHONY: benchmarks bench bench-frameworks calibrate
benchmarks: all bench-plugins $(BURDENED) $(KERNEL_BENCH)
test: $(BURDENED)

bench: benchmarks
	@$(KERNEL_BENCH) $(abspath $(BUILD)) harness mode=lstm hidden=15 seq=6
	@$(KERNEL_BENCH) $(abspath $(BUILD)) run cases/smoke.cases
	@$(KERNEL_BENCH) $(abspath $(BUILD)) plugins harness/bench/plugins.cases
	@harness/bench/harness.sh $(abspath $(BUILD))

# These need PyTorch in the interpreter of RNNBENCH_PYTHON. The plain loop gets the workers' heap.
bench-frameworks: all
	@MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=1099511627776 \
		"$${RNNBENCH_PYTHON:-python3}" -B harness/bench/frameworks.py $(abspath $(RNNBENCH))

# GATES, PARTS, SLOWDOWN and GATE_FLAGS vary it.
calibrate: all $(BURDENED)
	@harness/bench/calibrate.sh $(abspath $(BUILD))
