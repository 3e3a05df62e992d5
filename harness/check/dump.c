/* Collects a failed call's inputs, expected values and actual values into a tensor file. */
#include "check/dump.h"

#include <errno.h>

#include "data/quantize.h"
#include "input/tensor_file.h"

/* Labels are the user's text, so they are sanitised before they go into a file name. */
static char *unused_path(const struct rb_trial *trial, const char *check) {
    g_autofree char *label = g_strcanon(g_strndup(trial->plugin->label, 64),
                                        G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    for (unsigned number = 1;; number++) {
        g_autofree char *path = g_strdup_printf("%s/%s-%s-%u.safetensors",
                                                trial->settings.dump_folder, label, check, number);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
}

static void *input_elements(const rb_dataset *data, size_t index) {
    const struct rb_slot *slot = rb_slot_at(data->slots, index);
    const struct rb_element_type *type = rb_element_type(slot->dtype);
    g_autofree float *values = rb_dataset_input(data, index);
    void *elements = g_malloc_n(rb_slot_elements(slot), type->bytes);
    rb_to_levels(rb_levels_of(data, slot), values, rb_slot_elements(slot));
    type->encode(elements, values, rb_slot_elements(slot));
    return elements;
}

static double *expected_values(const rb_dataset *data, size_t slot) {
    const struct rb_extent extent = rb_dataset_extent(data, slot);
    double *values = g_new(double, (extent.outer * extent.batch * extent.width)), *next = values;
    for (size_t vector = 0; vector < extent.outer * extent.batch; vector++) {
        const size_t offset =
            rb_dataset_offset(data, extent, vector / extent.batch, vector % extent.batch);
        for (size_t unit = 0; unit < extent.width; unit++)
            *next++ = data->expected[slot][offset + unit] *
                      rb_dataset_scale(data, slot, vector % extent.batch);
    }
    return values;
}

/* The output less what req=add started from, so that it compares with the expected values. */
static float *actual_values(const rb_arena *arena, const rb_dataset *data, size_t slot) {
    const struct rb_tensor tensor = rb_arena_tensor(arena, slot);
    float *values = g_bytes_unref_to_data(rb_decode(&tensor, data), &(size_t){0});
    if (arena->problem.req != RB_ADD)
        return values;
    const struct rb_extent extent = rb_dataset_extent(data, slot);
    g_autofree float *pattern = g_new(float, extent.width);
    for (size_t vector = 0; vector < extent.outer * extent.batch; vector++) {
        rb_pattern_vector(data, slot, vector, pattern);
        for (size_t unit = 0; unit < extent.width; unit++)
            values[vector * extent.width + unit] -= pattern[unit];
    }
    return values;
}

static void add(GArray *tensors, const struct rb_slot *slot, const char *prefix,
                enum rb_stored_type type, const void *values) {
    const struct rb_stored_tensor tensor = {*slot, prefix, type, values};
    g_array_append_val(tensors, tensor);
}

static void free_values(void *tensor) {
    g_free((void *)((struct rb_stored_tensor *)tensor)->data);
}

bool rb_dump(struct rb_trial *trial, struct rb_error_record *error) {
    const rb_arena *arena = trial->session->arena;
    const rb_dataset *data = trial->loaded;
    g_autoptr(GArray) tensors = g_array_new(FALSE, FALSE, sizeof(struct rb_stored_tensor));
    g_array_set_clear_func(tensors, free_values);
    for (size_t i = 0; i < data->slots->len; i++) {
        const struct rb_slot *slot = rb_slot_at(data->slots, i);
        if (slot->role == RB_LENGTHS) {
            int32_t *lengths = g_new(int32_t, rb_slot_elements(slot));
            rb_dataset_lengths(data, lengths);
            add(tensors, slot, "", RB_STORED_I32, lengths);
        } else if (!rb_slot_is_output(slot)) {
            add(tensors, slot, "", rb_stored_type_named(rb_element_type(slot->dtype)->stored_name),
                input_elements(data, i));
        } else if (data->expected[i] != NULL) {
            add(tensors, slot, "", RB_STORED_F64, expected_values(data, i));
            add(tensors, slot, "actual.", RB_STORED_F32, actual_values(arena, data, i));
        }
    }

    struct rb_case c = data->c;
    c.problem.req = arena->problem.req;
    c.problem.layout = arena->problem.layout;
    c.row_lengths = NULL; /* The lengths are stored as a tensor instead. */
    c.problem.lengths = false;
    const char *const metadata[] = {"source", ("rnnbench " RB_VERSION " fp64 oracle"),
                                    "impl",   trial->plugin->label,
                                    "check",  error->check,
                                    "error",  error->message,
                                    NULL};
    if (g_mkdir_with_parents(trial->settings.dump_folder, 0777) != 0)
        return rb_fail(&trial->failure, RB_CAUSE_HARNESS, "cannot create %s: %s",
                       trial->settings.dump_folder, g_strerror(errno));
    static GMutex naming; /* Two threads must not pick the same unused name. */
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&naming);
    g_autofree char *path = unused_path(trial, error->check);
    g_autoptr(GError) cause = NULL;
    if (!rb_tensor_file_write(path, &c, metadata, (struct rb_stored_tensor *)tensors->data,
                              tensors->len, &cause))
        return rb_fail(&trial->failure, RB_CAUSE_HARNESS, "%s", cause->message);
    error->dump = rb_intern(path);
    return true;
}
