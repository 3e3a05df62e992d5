# Benchmarks: outside the tests, because their figures depend on the machine.

BURDENED := $(BUILD)/bench/burdened.so
REGRESSED := $(BUILD)/bench/regressed.so
KERNEL_BENCH := $(BUILD)/bench/kernels

$(BUILD)/obj/harness/bench/burdened.o: OBJECT_CFLAGS = -fPIC
$(BURDENED): $(BUILD)/obj/harness/bench/burdened.o

$(BUILD)/obj/harness/bench/regressed.o: OBJECT_CFLAGS = -fPIC -fopenmp -O3 -ffp-contract=fast
$(REGRESSED): PLUGIN_LIBS = -fopenmp
$(REGRESSED): $(BUILD)/obj/harness/bench/regressed.o

$(KERNEL_BENCH): $(call objects_of,harness/bench/kernels.c harness/bench/bare.c) $(HARNESS_OBJECTS)
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(LINK_HARNESS)

.PHONY: benchmarks bench bench-frameworks calibrate
benchmarks: all bench-plugins $(BURDENED) $(REGRESSED) $(KERNEL_BENCH)
test: $(BURDENED)

bench: benchmarks
	@$(KERNEL_BENCH) $(abspath $(BUILD)) harness mode=lstm hidden=15 seq=6
	@$(KERNEL_BENCH) $(abspath $(BUILD)) run cases/smoke.cases
	@$(KERNEL_BENCH) $(abspath $(BUILD)) plugins harness/bench/plugins.cases
	@harness/bench/harness.sh $(abspath $(BUILD))

# These need PyTorch in the interpreter of RNNBENCH_PYTHON.
bench-frameworks: all
	@"$${RNNBENCH_PYTHON:-python3}" -B harness/bench/frameworks.py $(abspath $(RNNBENCH))

# GATES, REAL_GATES, PARTS, SLOWDOWN and GATE_FLAGS vary it. LOGS is a folder for what each gate prints.
calibrate: benchmarks
	@harness/bench/calibrate.sh $(abspath $(BUILD))

# Whether a red gate names the function that changed. It needs jq and perf.
.PHONY: bench-causes
bench-causes: all
	@harness/bench/causes.sh $(abspath $(BUILD))
