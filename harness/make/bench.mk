# Benchmarks: outside the tests, because their figures depend on the machine.

BURDENED := $(BUILD)/bench/burdened.so
KERNEL_BENCH := $(BUILD)/bench/kernels

$(BUILD)/obj/harness/bench/burdened.o: OBJECT_CFLAGS = -fPIC
$(BURDENED): $(BUILD)/obj/harness/bench/burdened.o

$(KERNEL_BENCH): $(call objects_of,harness/bench/kernels.c harness/bench/bare.c) $(HARNESS_OBJECTS)
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(LINK_HARNESS)

.PHONY: benchmarks bench calibrate
benchmarks: all bench-plugins $(BURDENED) $(KERNEL_BENCH)
test: $(BURDENED)

bench: benchmarks
	@$(KERNEL_BENCH) $(abspath $(BUILD)) harness mode=lstm hidden=12 seq=6
	@$(KERNEL_BENCH) $(abspath $(BUILD)) run cases/smoke.cases
	@$(KERNEL_BENCH) $(abspath $(BUILD)) plugins harness/bench/plugins.cases
	@harness/bench/harness.sh $(abspath $(BUILD))

# GATES, PARTS, SLOWDOWN and GATE_FLAGS vary it.
calibrate: all $(BURDENED)
	@harness/bench/calibrate.sh $(abspath $(BUILD))
