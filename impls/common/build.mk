# Not a plugin: code that blas and onednn both link.
$(call objects_of,impls/common/*.c): PLUGIN_CFLAGS = -fopenmp-simd
