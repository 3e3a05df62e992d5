PLUGINS += $(FRAMEWORK_DIR)/torch.py

$(FRAMEWORK_DIR)/torch.py: impls/torch/plugin.py
	@install -D -m 644 $< $@
