VERSION := 0.1.0

BUILD ?= build
PREFIX ?= /usr/local
ONEDNN ?= 1
ONEDNN_PREFIX ?=
# WERROR=1 makes warnings errors. SANITIZE=address,undefined instruments everything.
WERROR ?= 0
SANITIZE ?=
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings -Wformat=2 -Wundef -Wvla -Wno-missing-field-initializers \
	$(if $(filter 1,$(WERROR)),-Werror)
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)
COMMON_FLAGS := -std=c11 -D_GNU_SOURCE -Iharness/include $(WARNINGS) $(SANITIZER_FLAGS) \
	$(CPPFLAGS) $(CFLAGS)

RNNBENCH := $(BUILD)/bin/rnnbench
WORKER := $(BUILD)/libexec/rnnbench/worker
PLUGIN_DIR := $(BUILD)/lib/rnnbench
SHARE_DIR := $(BUILD)/share/rnnbench

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all plugins run clean

include harness/make/packages.mk
include harness/make/plugins.mk
include harness/make/harness.mk
include $(filter-out $(MAKEFILE_LIST),$(wildcard harness/make/*.mk))

all: $(RNNBENCH) $(WORKER) $(SHARED_FILES) plugins

SUITE ?= smoke
run: all | need-gnuplot
	@file=results/run-$$(date +%Y%m%d-%H%M%S).jsonl; \
	$(RNNBENCH) run $(SUITE) --out $$file && $(RNNBENCH) plot $$file --out plots

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
