# Plugins that are wrong on purpose, for the tests. They are never instrumented: the harness has
# to find their faults, not a sanitizer.

FAULTY_OBJ := $(BUILD)/obj/faulty
FAULTY_FLAGS := $(filter-out $(SANITIZER_FLAGS),$(COMMON_FLAGS)) -Iimpls -fPIC -fvisibility=hidden
FAULTY_OBJECTS := $(patsubst harness/tests/faulty/%.c,$(FAULTY_OBJ)/%.o, \
	$(filter-out %/unruly.c,$(wildcard harness/tests/faulty/*.c)))
FAULTY_PLUGINS := $(addprefix $(BUILD)/tests/,faulty.so unruly.so no_entry_point.so)

define compile_faulty
@mkdir -p $(@D)
@echo "CC   $<"
@$(CC) $(FAULTY_FLAGS) $(1) -MMD -MP -c $< -o $@
endef

$(FAULTY_OBJ)/%.o: harness/tests/faulty/%.c $(FLAGS_STAMP)
	$(call compile_faulty)

$(FAULTY_OBJ)/naive.o: impls/naive/naive.c $(FLAGS_STAMP)
	$(call compile_faulty,-Drnnbench_impl=naive_impl)

$(BUILD)/tests/faulty.so: $(FAULTY_OBJECTS)
$(BUILD)/tests/unruly.so: $(FAULTY_OBJ)/unruly.o $(FAULTY_OBJ)/naive.o
$(BUILD)/tests/no_entry_point.so: $(FAULTY_OBJ)/naive.o

$(FAULTY_PLUGINS):
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(CC) $(FAULTY_FLAGS) $(LDFLAGS) -shared -o $@ $^ -lm -pthread

.PHONY: faulty-plugins
faulty-plugins: $(FAULTY_PLUGINS)
test: faulty-plugins

# Each planted fault against the whole battery, where `make test` picks some of its cases.
.PHONY: test-faults
test-faults:
	WHOLE_BATTERY=1 $(MAKE) test TEST_FLAGS="--filter 'planted/*'"
