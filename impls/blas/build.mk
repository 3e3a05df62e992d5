PLUGINS += $(PLUGIN_DIR)/blas.so

BLAS_OBJECTS := $(call objects_of,impls/blas/*.c)
# The run path pins the OpenMP build: installing the pthread one would otherwise replace it.
BLAS_LIBS = -fopenmp $(call pkg_libs,$(OPENBLAS_PC)) \
	-Wl,-rpath,$(shell pkg-config --variable=libdir $(OPENBLAS_PC))

$(BLAS_OBJECTS): PLUGIN_CFLAGS = -fopenmp $(OPENBLAS_CFLAGS)
# These let the compiler fuse multiply-adds and vectorise selections. Neither reorders arithmetic.
$(BUILD)/obj/impls/blas/gates.o: PLUGIN_CFLAGS += -ffp-contract=fast -fno-trapping-math
$(BLAS_OBJECTS): | need-openblas

$(PLUGIN_DIR)/blas.so: PLUGIN_LIBS = $(BLAS_LIBS)
$(PLUGIN_DIR)/blas.so: $(BLAS_OBJECTS) $(call objects_of,impls/common/*.c)
