ONEDNN_CFLAGS := -fopenmp $(if $(ONEDNN_PREFIX),-isystem $(ONEDNN_PREFIX)/include)
ONEDNN_LIBS := -fopenmp $(call libraries_under,$(abspath $(ONEDNN_PREFIX))) -ldnnl
ONEDNN_OBJECTS := $(call objects_of,impls/onednn/*.c)

$(ONEDNN_OBJECTS): PLUGIN_CFLAGS = $(ONEDNN_CFLAGS)
$(ONEDNN_OBJECTS): $(ONEDNN_STAMP) | need-onednn

$(PLUGIN_DIR)/onednn.so: PLUGIN_LIBS = $(ONEDNN_LIBS)
$(PLUGIN_DIR)/onednn.so: $(ONEDNN_OBJECTS) $(call objects_of,impls/common/*.c)

ifeq ($(ONEDNN),0)
# The harness would find one left by an earlier build.
.PHONY: remove-onednn-plugin
plugins: remove-onednn-plugin
remove-onednn-plugin:
	@rm -f $(PLUGIN_DIR)/onednn.so
else
PLUGINS += $(PLUGIN_DIR)/onednn.so
endif
