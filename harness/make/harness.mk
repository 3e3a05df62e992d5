# The rnnbench program, its worker, and the data files that they find beside them.

HARNESS_PARTS := base model input oracle wire store arena pool timing check analyze report pictures \
	revisions job
HARNESS_PACKAGES := glib-2.0 jansson
HARNESS_CFLAGS = -Iharness -DRB_VERSION='"$(VERSION)"' $(call pkg_cflags,$(HARNESS_PACKAGES))
HARNESS_LIBS = $(call pkg_libs,$(HARNESS_PACKAGES)) -lcsv -lm
HARNESS_OBJECTS := $(call objects_of,$(HARNESS_PARTS:%=harness/%/*.c))
LINK_HARNESS = $(CC) $(COMMON_FLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(HARNESS_LIBS)

$(BUILD)/obj/harness/%.o: harness/%.c $(FLAGS_STAMP) | need-glib need-jansson need-csv
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(CC) $(COMMON_FLAGS) $(HARNESS_CFLAGS) $(OBJECT_CFLAGS) -MMD -MP -c $< -o $@

$(RNNBENCH): $(call objects_of,harness/cli/*.c) $(HARNESS_OBJECTS)
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(LINK_HARNESS)

# -rdynamic lets the worker's malloc and mmap count what a plugin allocates.
$(WORKER): $(call objects_of,harness/worker/*.c harness/wire/*.c)
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(CC) $(COMMON_FLAGS) $(LDFLAGS) -rdynamic -o $@ $^ -ldl -lm -pthread

SHARED_FILES := $(addprefix $(SHARE_DIR)/,$(wildcard cases/*.cases cases/*.csv plots/*.gp))

$(SHARE_DIR)/%: %
	@install -D -m 644 $< $@

# The oracle's inner loops decide what checking a large case costs.
$(BUILD)/obj/harness/oracle/%.o: OBJECT_CFLAGS = -O3 -ffp-contract=fast
# The calibration loops must not depend on the user's optimisation level.
$(BUILD)/obj/harness/timing/calibration.o $(BUILD)/obj/harness/timing/peak.o: \
	 OBJECT_CFLAGS = -O3 -ffp-contract=fast -fno-sanitize=all
