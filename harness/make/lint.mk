# `make lint` checks every source file; LINT_FILES='a.c b.h' narrows the C. `make format` mends layout.

sources_named = $(sort $(shell find harness impls cases $(1:%=-name '%' -o) -false))
LINT_FILES ?= $(call sources_named,*.c *.h)
# Frozen files stay as they were released.
LINTED_FILES = $(filter-out harness/tests/frozen/%,$(LINT_FILES))
SHELL_FILES = $(wildcard .ci/*) $(call sources_named,*.sh *.bash *.sbatch)
PYTHON_FILES = $(call sources_named,*.py)

LINT_JOBS ?= $(shell nproc)
PYTHON_LINTER ?= $(if $(shell command -v ruff),ruff check --no-cache,pyflakes3)
MYPY ?= mypy
# The analyzer knows GLib's allocators but not g_autofree, and would call every use of it a leak.
UNMODELLED := g_malloc g_malloc0 g_malloc_n g_malloc0_n g_try_malloc
# The analyzer's default budget for a function, 225,000 nodes, takes twice as long.
ANALYZER_NODES ?= 75000
TIDY_FLAGS = -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES) \
	$(foreach name,$(UNMODELLED),-D$(name)=$(name)_unmodelled) \
	-std=c11 -D_GNU_SOURCE -Iharness/include -Iimpls $(HARNESS_CFLAGS) $(TEST_CFLAGS) \
	$(OPENBLAS_CFLAGS) $(ONEDNN_CFLAGS) $(ONNXRUNTIME_CFLAGS)

.PHONY: lint lint-format lint-tidy lint-shell lint-python format
lint: lint-format lint-shell lint-python lint-tidy

lint-format: | need-clang-format
	@echo "clang-format"
	@clang-format --dry-run --Werror $(LINTED_FILES)

format: | need-clang-format
	@clang-format -i $(LINTED_FILES)

# Without carets, clang does not print a count of the warnings that it hid in system headers.
lint-tidy: | need-clang-tidy need-clang-openmp $(NEEDS:%=need-%)
	@echo "clang-tidy"
	@printf '%s\n' $(filter-out $(UNCOMPILABLE_FILES),$(filter %.c,$(LINTED_FILES))) | \
		xargs -r -P $(LINT_JOBS) -I {} clang-tidy --quiet {} -- -fno-caret-diagnostics $(TIDY_FLAGS)

lint-shell: | need-shellcheck
	@echo "shellcheck"
	@shellcheck $(SHELL_FILES)

# PyTorch need not be installed.
lint-python: | need-pyflakes need-mypy
	$(PYTHON_LINTER) $(PYTHON_FILES)
	$(MYPY) --strict --ignore-missing-imports --allow-untyped-decorators \
		--cache-dir $(BUILD)/mypy $(filter-out harness/tests/%,$(PYTHON_FILES))
