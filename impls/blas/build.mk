PLUGINS += $(PLUGIN_DIR)/blas.so

BLAS_OBJECTS := $(call objects_of,impls/blas/*.c)
# The run path pins the OpenMP build: installing the pthread one would otherwise replace it.
BLAS_LIBS = -fopenmp $(call pkg_libs,$(OPENBLAS_PC)) \
	-Wl,-rpath,$(shell pkg-config --variable=libdir $(OPENBLAS_PC))

$(BLAS_OBJECTS): PLUGIN_CFLAGS = -fopenmp $(OPENBLAS_CFLAGS) $(KERNEL_CFLAGS)
$(BUILD)/obj/impls/blas/kernels_%.o: KERNEL_CFLAGS = -ffp-contract=fast $(KERNEL_FLAGS_$(@F))
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine 2>/dev/null)),)
KERNEL_FLAGS_kernels_avx2.o := -mavx2 -mfma
KERNEL_FLAGS_kernels_avx512.o := -mavx512f -mfma
endif
$(BLAS_OBJECTS): | need-openblas

$(PLUGIN_DIR)/blas.so: PLUGIN_LIBS = $(BLAS_LIBS)
$(PLUGIN_DIR)/blas.so: $(BLAS_OBJECTS) $(call objects_of,impls/common/*.c)
