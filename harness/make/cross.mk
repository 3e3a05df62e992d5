# `make worker CC=aarch64-linux-gnu-gcc` adds that architecture's worker to the build, and leaves all
# else as it is. A worker needs only the C library.

GREETINGS := $(BUILD)/obj/harness/wire/greeting.o $(BUILD)/obj/library/wire/greeting.o
PROTOCOL_FLAG = -DRB_PROTOCOL_CHECKSUM='"$(firstword \
	$(shell cat harness/wire/protocol.h harness/include/rnnbench.h | cksum))"'
$(GREETINGS): OBJECT_CFLAGS = $(PROTOCOL_FLAG)

.PHONY: worker
worker: $(if $(IS_CROSS),$(WORKER)-$(CC_ARCH),$(WORKER))

WORKER_SOURCES := $(wildcard harness/worker/*.c harness/wire/*.c)
$(WORKER)-$(CC_ARCH): $(WORKER_SOURCES) $(wildcard $(addprefix harness/, \
		include/rnnbench.h base/*.h wire/*.h worker/*.h)) | need-cross-cc
	@mkdir -p $(@D)
	@echo "CC   $@"
	@$(call exact,$(CC) $(filter-out $(SANITIZER_FLAGS),$(COMMON_FLAGS)) $(LDFLAGS)) -Iharness \
		$(PROTOCOL_FLAG) -rdynamic -o $@ $(WORKER_SOURCES) -ldl -lm -pthread

ifneq ($(and $(filter worker,$(MAKECMDGOALS)),$(IS_CROSS),$(if $(debian_$(CC_ARCH)),,unknown)),)
$(error $(CC) builds for $(CC_ARCH). There are workers for $(ARCHITECTURES), and no 32-bit ones)
endif

# `make test-emulated` runs the tests that need QEMU and the cross compilers, on x86-64.

EMULATED_DIR := $(BUILD)/tests/emulated
EMULATED_TESTS := $(EMULATED_DIR)/tests
EMULATED_TEST_OBJECTS := $(call objects_of,harness/tests/emulated/test_*.c harness/tests/support.c \
	harness/tests/skips.c)
FOREIGN := aarch64 riscv64
EMULATED_PLUGINS := $(patsubst %,$(EMULATED_DIR)/%.so,for_haswell $(ARCHITECTURES:%=vector-%) \
	$(FOREIGN:%=naive-%) $(FOREIGN:%=assembly-%))
UNCOMPILABLE_FILES += impls/example/neon.c

# $(1) is the architecture, and $(2) more flags.
define cross_plugin
@mkdir -p $(@D)
@echo "CC   $@"
@$(1)-linux-gnu-gcc -std=c11 -D_GNU_SOURCE $(WARNINGS) -O1 -Iharness/include -Iharness -Iimpls \
	-fPIC -shared -pthread $(2) -o $@ $(filter %.c %.o,$^) -lm
endef

$(EMULATED_PLUGINS): harness/include/rnnbench.h | $(FOREIGN:%=need-%)
$(EMULATED_DIR)/vector-%.so: harness/tests/emulated/vector_kernels.c
	$(call cross_plugin,$*)
# What -march=native gives on any recent machine.
$(EMULATED_DIR)/for_haswell.so: harness/tests/emulated/vector_kernels.c
	$(call cross_plugin,x86_64,-march=haswell)
$(EMULATED_DIR)/naive-%.so: $(wildcard impls/naive/*.[ch])
	$(call cross_plugin,$*)
$(EMULATED_DIR)/naive-%.o: $(wildcard impls/naive/*.[ch]) harness/include/rnnbench.h | need-%
	$(call cross_plugin,$*,-c -Drnnbench_impl=naive_impl)
$(FOREIGN:%=$(EMULATED_DIR)/assembly-%.so): $(EMULATED_DIR)/assembly-%.so: \
		harness/tests/mock/assembly.c $(EMULATED_DIR)/naive-%.o
	$(call cross_plugin,$*)

$(EMULATED_TEST_OBJECTS): OBJECT_CFLAGS = $(TEST_CFLAGS)
$(EMULATED_TEST_OBJECTS): | need-criterion
$(EMULATED_TESTS): $(EMULATED_TEST_OBJECTS) $(HARNESS_OBJECTS)
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(LINK_HARNESS) $(call pkg_libs,criterion)

.PHONY: foreign-workers test-emulated test-cross
foreign-workers: | $(FOREIGN:%=need-%)
	@for name in $(FOREIGN); do $(MAKE) -s worker CC=$$name-linux-gnu-gcc || exit; done

test-emulated: all foreign-workers $(EMULATED_TESTS) $(EMULATED_PLUGINS) | need-qemu
	$(EMULATED_TESTS) $(TEST_FLAGS)

# `make test-cross` cross-compiles the whole project for aarch64, against Debian's arm64 libraries,
# and checks the shipped plugins under emulation. CROSS_CASES=corners takes some minutes for each.
CROSS_CASES ?= corners --shard 32/32
test-cross: all foreign-workers $(EMULATED_DIR)/naive-riscv64.so | need-qemu
	+harness/tests/emulated/cross_build.sh $(BUILD) $(CROSS_CASES)
