# `make fuzz` runs every parser under libFuzzer for FUZZ_SECONDS; `make fuzz-csv` runs one.
# `make fuzz-smoke` tries FUZZ_RUNS inputs on each, from a fixed seed, for CI.
# They need clang and libclang-rt-dev. Findings land in $(BUILD)/fuzz/.

FUZZ_SECONDS ?= 60
FUZZ_RUNS ?= 10000
FUZZ_CC ?= clang
FUZZ_DIR := $(abspath $(BUILD))/fuzz
FUZZ_TARGETS := $(patsubst harness/fuzz/fuzz_%.c,%,$(wildcard harness/fuzz/fuzz_*.c))
FUZZ_SOURCES := harness/fuzz/fuzz.c \
	$(wildcard $(patsubst %,harness/%/*.c,base model input store))
FUZZ_FLAGS := -std=c11 -D_GNU_SOURCE -Iharness/include -O1 -g -fsanitize=fuzzer,address,undefined \
	-fno-sanitize-recover=all

fuzz_seeds_tensor_file := harness/tests/vectors
fuzz_seeds_results := harness/tests/frozen
fuzz_seeds = $(or $(fuzz_seeds_$(1)),harness/fuzz/seeds/$(1))

.PHONY: fuzz fuzzers fuzz-smoke $(FUZZ_TARGETS:%=fuzz-%) $(FUZZ_TARGETS:%=fuzz-smoke-%)

$(BUILD)/obj/fuzz/%.o: harness/%.c | need-clang need-glib need-jansson need-csv
	@mkdir -p $(@D)
	@echo "CC   $< (fuzz)"
	@$(FUZZ_CC) $(FUZZ_FLAGS) $(HARNESS_CFLAGS) -MMD -MP -c $< -o $@

$(FUZZ_TARGETS:%=$(FUZZ_DIR)/%): $(FUZZ_DIR)/%: $(BUILD)/obj/fuzz/fuzz/fuzz_%.o \
		$(FUZZ_SOURCES:harness/%.c=$(BUILD)/obj/fuzz/%.o)
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(FUZZ_CC) $(FUZZ_FLAGS) -o $@ $^ $(HARNESS_LIBS)

fuzz: $(FUZZ_TARGETS:%=fuzz-%)

# Builds them without running them, so that they do not rot.
fuzzers: $(FUZZ_TARGETS:%=$(FUZZ_DIR)/%)

# GLib's slices would hide errors from ASan. close_fd_mask silences the parsers' own warnings.
# The argument is the folder that gathers new inputs.
run_fuzzer = cd $(call fuzz_seeds,$*) && G_SLICE=always-malloc G_DEBUG=fatal-warnings $< $(1) . \
	-max_len=8192 -timeout=10 -close_fd_mask=2 -verbosity=0 -artifact_prefix=$<-

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: $(FUZZ_DIR)/%
	@mkdir -p $<-corpus
	$(call run_fuzzer,$<-corpus) -max_total_time=$(FUZZ_SECONDS) -print_final_stats=1

fuzz-smoke: $(FUZZ_TARGETS:%=fuzz-smoke-%)

# Compared values include addresses, which would steer each run elsewhere.
$(FUZZ_TARGETS:%=fuzz-smoke-%): fuzz-smoke-%: $(FUZZ_DIR)/%
	@echo "FUZZ $*"
	@rm -rf $<-smoke && mkdir $<-smoke
	@$(call run_fuzzer,$<-smoke) -seed=1 -runs=$(FUZZ_RUNS) -reload=0 -use_cmp=0 \
		>$<-smoke.log 2>&1 || { cat $<-smoke.log; false; }
