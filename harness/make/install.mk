# `make install`, `make uninstall` (both take PREFIX and DESTDIR), `make dist`, and their test.

MAN_PAGE := $(BUILD)/share/man/man1/rnnbench.1
PKG_CONFIG_FILE := $(BUILD)/lib/pkgconfig/rnnbench.pc
COMPLETION := $(BUILD)/share/bash-completion/completions/rnnbench
HEADERS := $(patsubst harness/%,$(BUILD)/%,$(wildcard harness/include/*.h))
# The manual page is made by running the program.
PACKAGING_FILES := $(if $(IS_CROSS),,$(MAN_PAGE)) $(PKG_CONFIG_FILE) $(COMPLETION) $(HEADERS)
DIST := $(BUILD)/rnnbench-$(VERSION).tar.gz

.PHONY: install install-gate uninstall dist test-install
all: $(PACKAGING_FILES)

$(MAN_PAGE): harness/packaging/man-page.sh harness/packaging/rnnbench.1.in $(RNNBENCH) \
		$(SHARED_FILES)
	@mkdir -p $(@D)
	@echo "MAN  $@"
	@$< $(RNNBENCH) <harness/packaging/rnnbench.1.in >$@

$(PKG_CONFIG_FILE): harness/packaging/rnnbench.pc.in Makefile
	@mkdir -p $(@D)
	@sed 's/@VERSION@/$(VERSION)/' $< >$@

$(COMPLETION): harness/packaging/completion.bash
	@install -D -m 644 $< $@

$(HEADERS): $(BUILD)/%: harness/%
	@install -D -m 644 $< $@

in_tree = $(patsubst $(BUILD)/%,%,$(1))
INSTALLED_PROGRAMS = $(call in_tree,$(RNNBENCH) $(WORKER) $(wildcard $(WORKER)-*))
INSTALLED_DATA = $(call in_tree,$(PLUGINS) $(SHARED_FILES) $(PACKAGING_FILES))
# The deepest first.
OWN_FOLDERS := $(addprefix share/rnnbench/,cases plots python/rnnbench_host python \
	import/rnnbench_import import) share/rnnbench lib/rnnbench/frameworks lib/rnnbench libexec/rnnbench

# The path goes through the environment, so that it may hold spaces and quotes.
# Only some shells expand the tilde of PREFIX=~/x.
install install-gate uninstall: export INSTALL_TREE = \
	$(DESTDIR)$(if $(filter ~/%,$(PREFIX)),$(PREFIX:~/%=$(HOME)/%),$(PREFIX))

# `make install-gate` is for a job that gates a plugin of its own: it has none of ours, and so needs
# neither OpenBLAS nor oneDNN.
install-gate: INSTALLED_DATA = $(call in_tree,$(SHARED_FILES) $(HEADERS) $(PKG_CONFIG_FILE))
# Rules that are read later add to SHARED_FILES.
.SECONDEXPANSION:
install-gate: $(RNNBENCH) $(WORKER) $(HEADERS) $(PKG_CONFIG_FILE) $$(SHARED_FILES)
install: all
install install-gate:
	@for file in $(INSTALLED_PROGRAMS); do \
		install -D -m 755 -- $(BUILD)/$$file "$$INSTALL_TREE/$$file" || exit; done
	@for file in $(INSTALLED_DATA); do \
		install -D -m 644 -- $(BUILD)/$$file "$$INSTALL_TREE/$$file" || exit; done
	@echo "installed in $$INSTALL_TREE"

# Plugins and suites that a user has added stay. Ours go whatever the variables say now.
uninstall:
	@for file in $(INSTALLED_PROGRAMS) $(INSTALLED_DATA) lib/rnnbench/onednn.so \
			lib/rnnbench/frameworks/onnxruntime.so \
			$(ARCHITECTURES:%=libexec/rnnbench/worker-%); do \
		rm -f -- "$$INSTALL_TREE/$$file" || exit; done
	@for folder in $(OWN_FOLDERS); do [ ! -d "$$INSTALL_TREE/$$folder" ] || \
		rmdir --ignore-fail-on-non-empty -- "$$INSTALL_TREE/$$folder" || exit; done
	@echo "removed from $$INSTALL_TREE"

dist:
	@mkdir -p $(BUILD)
	@harness/packaging/dist.sh rnnbench-$(VERSION) $(DIST)
	@echo "wrote $(DIST)"

# Apart from `make test`, because it builds the project twice.
test-install: | $(NEEDS:%=need-%) need-git
	ONEDNN=$(ONEDNN) ONEDNN_PREFIX=$(abspath $(ONEDNN_PREFIX)) \
		ONNXRUNTIME_PREFIX=$(ONNXRUNTIME_ROOT) harness/tests/install.sh
