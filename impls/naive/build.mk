PLUGINS += $(PLUGIN_DIR)/naive.so

$(PLUGIN_DIR)/naive.so: $(call objects_of,impls/naive/*.c)
