# `make gate BASE=main [SUITE=smoke] [IMPL=blas,onednn] [GATE_FLAGS=...] [GATE_OUT=DIR]`
# runs `rnnbench gate --base` on each of the shipped plugins.

BASE ?= main
IMPL ?=
GATE_FLAGS ?=
GATE_OUT ?= results/gate-$(shell date +%Y%m%d-%H%M%S)

quoted = '$(subst ','\'',$(1))'
# Both sides get this command line's compiler. An old revision's warnings stop nothing.
GATE_BUILD = make -j$$(nproc) plugins BUILD=build WERROR=0 ONEDNN=$(ONEDNN) \
	$(foreach name,CC CFLAGS,$(name)=$(call quoted,$($(name)))) \
	ONEDNN_PREFIX=$(call quoted,$(abspath $(ONEDNN_PREFIX)))

.PHONY: gate
gate: all | need-git
	@set -f; unset MAKEFLAGS MAKELEVEL MFLAGS; harness/make/gate.sh $(RNNBENCH) \
		$(call quoted,$(BASE)) $(call quoted,$(GATE_BUILD)) $(call quoted,$(IMPL)) \
		$(call quoted,$(GATE_OUT)) $(if $(filter 0,$(ONEDNN)),'naive|onednn',naive) \
		$(SUITE) $(GATE_FLAGS)
