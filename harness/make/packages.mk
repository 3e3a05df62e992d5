# What the build needs from Debian. `make setup` installs what is missing; need-NAME names it.

# Before `make setup` has installed a cross compiler, its name tells.
CC_ARCH := $(firstword $(subst -, ,$(or $(shell $(CC) -dumpmachine 2>/dev/null), \
	$(filter %-linux-gnu-gcc,$(notdir $(CC))),$(shell uname -m))))
IS_CROSS := $(filter-out $(shell uname -m | sed 's/^ppc/powerpc/'),$(CC_ARCH))
ARCHITECTURES := x86_64 aarch64 riscv64
debian_x86_64 := amd64
debian_aarch64 := arm64
debian_riscv64 := riscv64

# Each need is a package and a command that succeeds when it is there.
has_header = echo '$(HASH)include <$(1)>' | $(CC) $(2) -E -x c - -o /dev/null
HASH := \#
package_cc := gcc libc6-dev
probe_cc = $(call has_header,stdio.h)
package_pkg-config := pkg-config
probe_pkg-config := command -v pkg-config
package_glib := libglib2.0-dev
probe_glib := pkg-config --atleast-version=2.68 glib-2.0
package_jansson := libjansson-dev
probe_jansson := pkg-config --exists jansson
package_csv := libcsv-dev
probe_csv = $(call has_header,csv.h)
package_openblas := libopenblas-openmp-dev
probe_openblas = test -n '$(strip $(OPENBLAS_CFLAGS))'
package_onednn := libdnnl-dev
probe_onednn = $(call has_header,dnnl.h,$(if $(ONEDNN_PREFIX),-I$(ONEDNN_PREFIX)/include))
package_criterion := libcriterion-dev
probe_criterion := pkg-config --exists criterion
package_gnuplot := gnuplot-nox fonts-dejavu-core
probe_gnuplot := command -v gnuplot

HARNESS_NEEDS := cc pkg-config glib jansson csv
NEEDS := $(HARNESS_NEEDS) openblas criterion gnuplot $(if $(filter 0,$(ONEDNN)),,onednn)

# Tools that few goals use. `make setup GOAL` installs needs_GOAL as well.
package_git := git
probe_git := command -v git
package_git-lfs := git-lfs
probe_git-lfs := command -v git-lfs
package_ccache := ccache
probe_ccache := command -v ccache
package_cmake := cmake
probe_cmake := command -v cmake
package_clang-format := clang-format
probe_clang-format := command -v clang-format
package_clang-tidy := clang-tidy
probe_clang-tidy := command -v clang-tidy
package_clang-openmp := libomp-dev
probe_clang-openmp := ls /usr/lib/llvm-*/lib/clang/*/include/omp.h
package_shellcheck := shellcheck
probe_shellcheck := command -v shellcheck
package_pyflakes := pyflakes3
probe_pyflakes = command -v $(firstword $(PYTHON_LINTER))
package_mypy := mypy
probe_mypy = $(MYPY) --version
package_clang := clang libclang-rt-dev
probe_clang = command -v $(FUZZ_CC) && ls "$$($(FUZZ_CC) -print-runtime-dir)"/*fuzzer*

package_jq := jq curl python3
probe_jq := command -v jq && command -v curl && command -v python3

package_qemu := qemu-user
probe_qemu := command -v qemu-aarch64
cross_packages = gcc-$(subst _,-,$(1))-linux-gnu libc6-dev-$(debian_$(1))-cross
package_cross-cc = $(call cross_packages,$(CC_ARCH))
probe_cross-cc = $(probe_cc)
package_aarch64 := $(call cross_packages,aarch64)
probe_aarch64 = echo '$(HASH)include <stdio.h>' | aarch64-linux-gnu-gcc -E -x c - -o /dev/null
package_riscv64 := $(call cross_packages,riscv64)
probe_riscv64 = echo '$(HASH)include <stdio.h>' | riscv64-linux-gnu-gcc -E -x c - -o /dev/null

needs_worker := $(if $(IS_CROSS),cross-cc) qemu
needs_test-emulated := aarch64 riscv64 qemu git
needs_test-cross := aarch64 riscv64 qemu
needs_gate := git
needs_install-gate := git
needs_test-action := git jq
needs_test := git git-lfs ccache cmake
needs_test-install := git
needs_lint := clang-format clang-tidy clang-openmp shellcheck pyflakes mypy
needs_fuzz := clang
needs_fuzzers := clang
needs_fuzz-smoke := clang
GOAL_NEEDS := $(sort $(foreach goal,$(MAKECMDGOALS),$(needs_$(goal))))
SETUP_NEEDS := $(if $(filter install-gate worker,$(MAKECMDGOALS)),$(HARNESS_NEEDS),$(NEEDS)) \
	$(GOAL_NEEDS)
# CC is then another architecture's, which needs none of the rest.
ifneq ($(and $(IS_CROSS),$(filter worker,$(MAKECMDGOALS))),)
SETUP_NEEDS := $(needs_worker)
endif
NEED_TARGETS := $(addprefix need-,$(NEEDS) git jq clang $(needs_lint) cross-cc $(needs_test-cross))

# Expanded only when a recipe runs, so that `make setup run` sees what setup installed.
pkg_cflags = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(1) 2>/dev/null)) \
	$(if $(filter glib-2.0,$(1)),$(GLIB_API))
# RHEL 9 has GLib 2.68. With these, a call to anything newer is a warning.
GLIB_API := $(foreach bound,MIN_REQUIRED MAX_ALLOWED,-DGLIB_VERSION_$(bound)=GLIB_VERSION_2_68)
# Links against the libraries under a prefix. On RHEL, `cmake --install` puts them in lib64.
libraries_under = $(foreach folder,$(wildcard $(1:%=%/lib64) $(1:%=%/lib)), \
	-L$(folder) -Xlinker -rpath=$(folder))
pkg_libs = $(shell pkg-config --libs $(1) 2>/dev/null)
# Debian keeps each OpenBLAS build in a folder of its own; the plugin wants the OpenMP one.
OPENBLAS_PC = $(firstword \
	$(shell ls /usr/lib/$(CC_ARCH)-*/openblas-openmp/pkgconfig/openblas.pc 2>/dev/null) openblas)
OPENBLAS_CFLAGS = $(call pkg_cflags,$(OPENBLAS_PC))

AFTER_SETUP := $(filter setup,$(MAKECMDGOALS))

.PHONY: setup $(NEED_TARGETS)
setup:
	@missing=; \
	$(foreach need,$(SETUP_NEEDS),($(probe_$(need))) >/dev/null 2>&1 \
		|| missing="$$missing $(package_$(need))";) \
	[ -z "$$missing" ] || { \
		echo "installing$$missing"; \
		root=$$([ "$$(id -u)" = 0 ] || echo sudo); \
		$$root apt-get update -qq && $$root env DEBIAN_FRONTEND=noninteractive \
			apt-get install -y -qq --no-install-recommends $$missing; }

$(NEED_TARGETS): need-%: | $(AFTER_SETUP)
	@($(probe_$*)) >/dev/null 2>&1 || { \
		echo "missing package: $(package_$*). Run 'make setup$(if $(filter $*,$(NEEDS)),, \
			$(MAKECMDGOALS))', or install it yourself.$(if \
			$(filter onednn,$*), ONEDNN=0 builds without it.)" >&2; exit 1; }

need-glib need-jansson need-openblas need-criterion: | need-pkg-config
need-csv need-onednn: | need-cc

# Objects depend on this file, which changes only when the flags do.
FLAGS_STAMP := $(BUILD)/obj/flags
STAMPED_FLAGS := $(CC) $(COMMON_FLAGS) $(LDFLAGS)
ONEDNN_STAMP := $(BUILD)/obj/onednn-prefix
update_stamp = mkdir -p $(@D); echo '$(1)' | cmp -s - $@ || echo '$(1)' >$@

.PHONY: FORCE
$(FLAGS_STAMP): FORCE | need-cc
	@$(call update_stamp,$(STAMPED_FLAGS))
$(ONEDNN_STAMP): FORCE
	@$(call update_stamp,$(ONEDNN_PREFIX))
