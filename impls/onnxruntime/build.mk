ONNXRUNTIME_PREFIX ?=
ONNXRUNTIME_PLUGIN := $(FRAMEWORK_DIR)/onnxruntime.so
ONNXRUNTIME_OBJECTS := $(call objects_of,impls/onnxruntime/*.c)
ONNXRUNTIME_STAMP := $(BUILD)/obj/onnxruntime-prefix
# Only some shells expand the tilde.
ONNXRUNTIME_ROOT := $(abspath $(ONNXRUNTIME_PREFIX:~/%=$(HOME)/%))
# The project's own archives, its `cmake --install` and conda-forge each have a place for it.
ONNXRUNTIME_HEADER := $(firstword $(wildcard $(foreach folder,. onnxruntime onnxruntime/core/session, \
	$(ONNXRUNTIME_ROOT:%=%/include/$(folder)/onnxruntime_c_api.h))))
ONNXRUNTIME_CFLAGS := $(addprefix -isystem ,$(dir $(ONNXRUNTIME_HEADER)))

$(ONNXRUNTIME_STAMP): FORCE
	@test -n '$(ONNXRUNTIME_HEADER)' || { echo "ONNXRUNTIME_PREFIX=$(ONNXRUNTIME_PREFIX) has no" \
		"onnxruntime_c_api.h under include/. conda-forge's package is onnxruntime-cpp." >&2; exit 1; }
	@$(call update_stamp,$(ONNXRUNTIME_ROOT))

$(ONNXRUNTIME_OBJECTS): PLUGIN_CFLAGS = $(ONNXRUNTIME_CFLAGS)
$(ONNXRUNTIME_OBJECTS): $(ONNXRUNTIME_STAMP)

$(ONNXRUNTIME_PLUGIN): PLUGIN_LIBS = $(call libraries_under,$(ONNXRUNTIME_ROOT)) -lonnxruntime
$(ONNXRUNTIME_PLUGIN): $(ONNXRUNTIME_OBJECTS) $(call objects_of,impls/common/*.c)

ifeq ($(ONNXRUNTIME_PREFIX),)
UNCOMPILABLE_FILES += impls/onnxruntime/onnxruntime.c impls/onnxruntime/session.c
else
PLUGINS += $(ONNXRUNTIME_PLUGIN)
endif
