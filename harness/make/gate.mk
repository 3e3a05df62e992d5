# `make gate BASE=main [SUITE=smoke] [IMPL=blas,onednn] [GATE_FLAGS=...] [GATE_OUT=DIR]`
# gates the working tree's plugins against those of a git revision.

BASE ?= main
IMPL ?=
GATE_FLAGS ?=
GATE_OUT ?= results/gate-$(shell date +%Y%m%d-%H%M%S)

quoted = '$(subst ','\'',$(1))'
# Resolved once, on first use: the branch may move while the gate runs.
BASE_COMMIT = $(eval BASE_COMMIT := $(shell git rev-parse --verify --quiet --end-of-options \
	$(call quoted,$(BASE)^{commit}) 2>/dev/null))$(BASE_COMMIT)
BASE_TREE = $(BUILD)/base/$(BASE_COMMIT)

.PHONY: gate base-sources base-plugins
base-sources: | need-git
	@git rev-parse --git-dir >/dev/null 2>&1 || { \
		echo "make gate needs a git checkout; 'rnnbench gate OLD.so NEW.so' does not" >&2; exit 2; }
	@[ -n "$(BASE_COMMIT)" ] || { \
		echo "unknown revision" BASE=$(call quoted,$(BASE))": name a branch, tag or commit" \
			"that this clone has fetched" >&2; exit 2; }
	@git cat-file -e $(BASE_COMMIT):./Makefile 2>/dev/null || { \
		echo BASE=$(call quoted,$(BASE)) "has no Makefile to build plugins with" >&2; exit 2; }
	@[ -d $(BASE_TREE) ] || { \
		rm -rf $(BASE_TREE).part && mkdir -p $(BASE_TREE).part && \
		git archive --output $(BASE_TREE).tar $(BASE_COMMIT) && \
		tar -xmf $(BASE_TREE).tar -C $(BASE_TREE).part && rm $(BASE_TREE).tar && \
		mv $(BASE_TREE).part $(BASE_TREE); }

# Both sides get the command line's CC and CFLAGS. An old revision's warnings stop nothing.
base-plugins: base-sources
	@$(MAKE) --no-print-directory -C $(BASE_TREE) plugins BUILD=build WERROR=0 \
		ONEDNN_PREFIX=$(abspath $(ONEDNN_PREFIX))

gate: base-plugins all
	@set -f; harness/make/gate.sh $(RNNBENCH) $(BASE_TREE)/build/lib/rnnbench $(PLUGIN_DIR) \
		$(call quoted,$(IMPL)) $(call quoted,$(GATE_OUT)) $(SUITE) $(GATE_FLAGS)
