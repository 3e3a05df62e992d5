# `make test-races`: the harness's threads under ThreadSanitizer. The worker stands in for malloc, so
# it and the plugins stay as they are.

RACES_BIN := $(abspath $(BUILD))/races-bin
# The loader chooses among a function's clones before the sanitizer has started, so there are none.
RACES_FLAGS := $(filter-out $(SANITIZER_FLAGS),$(COMMON_FLAGS)) -O1 -fsanitize=thread \
	'-Dtarget_clones(...)='
SEEN_LOCKS := g_mutex_lock g_mutex_unlock g_cond_wait g_async_queue_push g_async_queue_pop
# Every thread interns all the time, so that lock, if it were seen, would hide most races.
UNSEEN_OBJECTS := $(call objects_of,harness/base/text.c harness/tests/races/glib_locks.c)
RACES_OBJECTS = $(patsubst $(BUILD)/obj/harness/%,$(BUILD)/obj/races/%, \
	$(filter-out $(UNSEEN_OBJECTS),$(call objects_of,harness/cli/*.c) $(HARNESS_OBJECTS)))

$(BUILD)/obj/races/%.o: harness/%.c $(FLAGS_STAMP) | need-glib need-jansson need-csv
	@mkdir -p $(@D)
	@echo "CC   $< (races)"
	@$(CC) $(RACES_FLAGS) $(HARNESS_CFLAGS) $(PROTOCOL_FLAG) \
		$(foreach name,$(SEEN_LOCKS),-D$(name)=seen_$(name)) \
		-MMD -MP -c $< -o $@

$(RACES_BIN)/rnnbench: $(RACES_OBJECTS) $(UNSEEN_OBJECTS)
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(CC) $(RACES_FLAGS) $(LDFLAGS) -o $@ $^ $(HARNESS_LIBS)

# A report changes the exit code, which the tests see.
.PHONY: test-races
test-races: export TSAN_OPTIONS = ignore_noninstrumented_modules=1:halt_on_error=1
test-races: export G_SLICE = always-malloc
test-races: all $(RACES_BIN)/rnnbench $(BUILD)/tests/rnnbench-tests $(BUILD)/tests/mock.so
	$(RACES_BIN)/rnnbench check --impl naive,blas --jobs 4 --threads 1,2 --random 16
	$(RACES_BIN)/rnnbench compare naive blas --budget 0.01 mode=lstm hidden=5,6 seq=2
	TESTED_BIN=$(RACES_BIN) $(TESTS) --filter '@(sweeps|resume)/*'
