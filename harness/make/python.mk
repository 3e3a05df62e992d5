# What runs a Python plugin: the worker as a library that the interpreter preloads, and its host.
# A preloaded library cannot be instrumented.

WORKER_LIBRARY := $(WORKER).so
LIBRARY_FLAGS := $(filter-out $(SANITIZER_FLAGS),$(COMMON_FLAGS)) -fPIC -Iharness -DRB_WORKER_IS_LIBRARY
LIBRARY_SOURCES := $(filter-out %/main.c,$(wildcard harness/worker/*.c harness/wire/*.c \
	harness/python/*.c))
HOST_SOURCES := $(wildcard harness/python/*.py harness/python/*/*.py)
SHARED_FILES += $(WORKER_LIBRARY) $(HOST_SOURCES:harness/%=$(SHARE_DIR)/%)

$(BUILD)/obj/library/%.o: harness/%.c $(FLAGS_STAMP)
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(call exact,$(CC) $(LIBRARY_FLAGS)) $(OBJECT_CFLAGS) -MMD -MP -c $< -o $@

$(WORKER_LIBRARY): $(LIBRARY_SOURCES:harness/%.c=$(BUILD)/obj/library/%.o)
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(call exact,$(CC) $(LIBRARY_FLAGS) $(LDFLAGS)) -shared -o $@ $^ -ldl -lm -pthread

$(SHARE_DIR)/python/%.py: harness/python/%.py
	@install -D -m 644 $< $@

# The other preloaded library, which notes the files that a revision's build and workers read.
OBSERVER := $(dir $(WORKER))observer.so
SHARED_FILES += $(OBSERVER)

$(OBSERVER): $(BUILD)/obj/library/observer/observer.o
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(call exact,$(CC) $(LIBRARY_FLAGS) $(LDFLAGS)) -shared -o $@ $^ -ldl
