# The Python behind `rnnbench import`, in a folder that users can also put on PYTHONPATH.

IMPORT_DIR := $(SHARE_DIR)/import
IMPORT_SOURCES := $(wildcard harness/import/*.py harness/import/*/*.py)
SHARED_FILES += $(IMPORT_SOURCES:harness/import/%=$(IMPORT_DIR)/%) $(IMPORT_DIR)/export_pytorch.py

$(IMPORT_DIR)/%.py: harness/import/%.py
	@install -D -m 644 $< $@

$(IMPORT_DIR)/export_pytorch.py: cases/export_pytorch.py
	@install -D -m 644 $< $@
