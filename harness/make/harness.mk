# The rnnbench program, its worker, and the data files that they find beside them.

# The user's flags are for the plugins. The judge's arithmetic stays IEEE's: with -ffast-math it would
# not see a NaN, linking with it turns on flush-to-zero, and -march=native would fuse multiplications.
INEXACT_FLAGS := -ffast-math -funsafe-math-optimizations -ffinite-math-only -fassociative-math \
	-freciprocal-math -fno-signed-zeros -fno-trapping-math -fsingle-precision-constant \
	-fexcess-precision=% -ffloat-store -ffp-% -fno-honor-% -fapprox-func -fdenormal-fp-math% \
	-fveclib=% -flto% -ffat-lto-objects -D__FAST_MATH__% -D__FINITE_MATH_ONLY__% \
	-march=% -mcpu=% -mfma% -mavx% -mno-sse% -mfpmath=% -mpc32 -mpc64 -mdaz-ftz -mrecip% \
	-mveclibabi=% -mlong-double-% -mno-ieee-fp
# A compiler with its flags, less those. The last words undo what a wrapper or an @file may add.
exact = $(filter-out $(INEXACT_FLAGS) -O%,$(1)) \
	$(patsubst -Ofast,-O3,$(lastword -O0 $(filter -O%,$(1)))) -fno-fast-math -ffp-contract=off

HARNESS_PARTS := base model input data oracle judge wire store arena host timing profile check wording \
	verdict overview report pictures revisions job commits
HARNESS_PACKAGES := glib-2.0 jansson
HARNESS_CFLAGS = -Iharness -DRB_VERSION='"$(VERSION)"' $(call pkg_cflags,$(HARNESS_PACKAGES))
HARNESS_LIBS = $(call pkg_libs,$(HARNESS_PACKAGES)) -lcsv -lm
HARNESS_OBJECTS := $(call objects_of,$(HARNESS_PARTS:%=harness/%/*.c))
LINK_HARNESS = $(call exact,$(CC) $(COMMON_FLAGS) $(LDFLAGS)) -o $@ $(filter %.o,$^) $(HARNESS_LIBS)

$(BUILD)/obj/harness/%.o: harness/%.c $(FLAGS_STAMP) | need-glib need-jansson need-csv
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(call exact,$(CC) $(COMMON_FLAGS)) $(HARNESS_CFLAGS) $(OBJECT_CFLAGS) -MMD -MP -c $< -o $@

$(RNNBENCH): $(call objects_of,harness/cli/*.c) $(HARNESS_OBJECTS)
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(LINK_HARNESS)

# -rdynamic lets the worker's malloc and mmap count what a plugin allocates.
$(WORKER): $(call objects_of,harness/worker/*.c harness/wire/*.c)
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(call exact,$(CC) $(COMMON_FLAGS) $(LDFLAGS)) -rdynamic -o $@ $^ -ldl -lm -pthread

SHARED_FILES := $(addprefix $(SHARE_DIR)/,$(wildcard cases/*.cases cases/*.csv plots/*.gp))

$(SHARE_DIR)/%: %
	@install -D -m 644 $< $@

# The oracle's inner loops decide what checking a large case costs.
$(call objects_of,harness/data/*.c harness/oracle/*.c harness/judge/*.c): \
	OBJECT_CFLAGS = -O3 -ffp-contract=fast
# The calibration loops must not depend on the user's optimisation level.
$(BUILD)/obj/harness/timing/calibration.o $(BUILD)/obj/harness/timing/roof.o \
	$(BUILD)/obj/harness/timing/bandwidth.o: \
	 OBJECT_CFLAGS = -O3 -ffp-contract=fast -fno-sanitize=all
