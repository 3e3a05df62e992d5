/* Decodes a tensor file's arrays to floats, and validates the scales of int8. */
#include "input/stored_values.h"

#include <math.h>

#include "base/error.h"

static size_t count_of(const struct rb_array *array) {
    return array->dims[0] * array->dims[1] * array->dims[2];
}

static float *elements_of(const struct rb_array *array) {
    enum rb_dtype dtype = RB_F32;
    while (strcmp(rb_element_type(dtype)->stored_name, rb_stored_type_name(array->type)) != 0)
        dtype++;
    g_autofree void *aligned = g_memdup2(array->data, rb_array_bytes(array));
    float *values = g_new(float, count_of(array));
    rb_element_type(dtype)->decode(values, aligned, count_of(array));
    return values;
}

static const struct rb_array *find(const rb_safetensors *file, enum rb_role role) {
    return g_hash_table_lookup(file->arrays, rb_role_facts(role).name);
}

static bool check_scales(const rb_safetensors *file, enum rb_role role, bool common,
                         GError **error) {
    const char *name = rb_role_facts(role).name;
    const size_t count = role == RB_QUANTIZATION ? 1 : count_of(find(file, role));
    g_autofree float *scales = elements_of(find(file, role));
    for (size_t i = 0; i < count; i++) {
        if (!(isnormal(scales[i]) && scales[i] > 0))
            return rb_bad_input(error, "%s[%zu] is %g; a scale is finite and above 0", name, i,
                                scales[i]);
        if (common && scales[i] != scales[0])
            return rb_bad_input(error, "the case says that the scaling is common, but %s differ",
                                name);
    }
    return true;
}

static bool needs_eight_bits(const rb_safetensors *file) {
    for (size_t i = 0; i < file->names->len; i++) {
        const struct rb_array *array = g_hash_table_lookup(file->arrays, file->names->pdata[i]);
        for (size_t at = 0; array->type == RB_STORED_I8 && at < count_of(array); at++)
            if (abs(((const int8_t *)array->data)[at]) > RB_MOST_OF_SEVEN_BITS)
                return true;
    }
    return false;
}

bool rb_check_quantization(const rb_safetensors *file, struct rb_problem *problem, GError **error) {
    g_autofree float *quantization = elements_of(find(file, RB_QUANTIZATION));
    const float shift = quantization[1];
    if (!(shift >= 0 && shift <= UINT8_MAX && shift == floorf(shift)))
        return rb_bad_input(error,
                            "the shift, quantization[1], is %g, not a whole number from 0 "
                            "to 255",
                            shift);
    problem->full_weights |= needs_eight_bits(file);
    return check_scales(file, RB_QUANTIZATION, false, error) &&
           check_scales(file, RB_WEIGHT_SCALES, problem->common_scale, error) &&
           (problem->proj == 0 ||
            check_scales(file, RB_PROJ_SCALES, problem->common_proj_scale, error));
}

float *rb_stored_values(const rb_safetensors *file, const struct rb_array *array,
                        enum rb_role role) {
    float *values = elements_of(array);
    if (array->type == RB_STORED_U8) {
        g_autofree float *quantization = elements_of(find(file, RB_QUANTIZATION));
        for (size_t at = 0; at < count_of(array); at++)
            values[at] = (values[at] - quantization[1]) / quantization[0];
    } else if (array->type == RB_STORED_I8) {
        g_autofree float *scales =
            elements_of(find(file, role == RB_WEIGHT_HR ? RB_PROJ_SCALES : RB_WEIGHT_SCALES));
        for (size_t at = 0; at < count_of(array); at++)
            values[at] /= scales[at / array->dims[1]];
    }
    return values;
}
