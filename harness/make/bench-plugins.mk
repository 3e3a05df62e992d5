# `make bench-plugins`: the baselines that the blas and onednn plugins are timed against.

BENCH_PLUGINS := $(BUILD)/bench/gemms_only.so \
	$(if $(filter 0,$(ONEDNN)),,$(BUILD)/bench/bare_onednn.so)

.PHONY: bench-plugins
bench-plugins: $(BENCH_PLUGINS)

$(BUILD)/bench/gemms_only.so: PLUGIN_LIBS = $(BLAS_LIBS) -Wl,--wrap=buffer_fit
$(BUILD)/bench/gemms_only.so: $(call objects_of,impls/blas/gemms_only/*.c) \
	$(filter-out %/gates.o %/matrix.o,$(BLAS_OBJECTS) $(call objects_of,impls/common/*.c))

BARE_ONEDNN_OBJECTS := $(call objects_of,harness/bench/bare_onednn*.c)
$(BARE_ONEDNN_OBJECTS): $(BUILD)/obj/%.o: %.c $(FLAGS_STAMP) $(ONEDNN_STAMP) | need-onednn
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(COMPILE_PLUGIN) $(ONEDNN_CFLAGS) -c $< -o $@

$(BUILD)/bench/bare_onednn.so: PLUGIN_LIBS = $(ONEDNN_LIBS)
$(BUILD)/bench/bare_onednn.so: $(BARE_ONEDNN_OBJECTS) $(call objects_of,impls/onednn/compat.c)
