/* Validates a safetensors file against the case that it names; reads and writes its tensors. */
#include "input/tensor_file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/suggest.h"
#include "base/words.h"
#include "input/stored_values.h"

#define CASE_KEY "case"
#define PASSED_OVER_PREFIX "actual."

struct rb_tensor_file {
    rb_safetensors *content;
    struct rb_case c;
};

static const struct rb_array *find(const rb_tensor_file *file, const char *name) {
    return g_hash_table_lookup(file->content->arrays, name);
}

/* The role's array; for a parameter, that of the first layer and direction. */
static const struct rb_array *find_role(const rb_tensor_file *file, enum rb_role role) {
    const struct rb_slot slot = {.role = role, .axes = rb_role_facts(role).axes};
    return find(file, rb_slot_name(&slot).text);
}

static bool has_either(const rb_tensor_file *file, enum rb_role first, enum rb_role second) {
    return find_role(file, first) != NULL || find_role(file, second) != NULL;
}

static struct rb_array array_of(const struct rb_slot *slot, enum rb_stored_type type,
                                const void *data) {
    return (struct rb_array){type, slot->rank, {slot->dims[0], slot->dims[1], slot->dims[2]}, data};
}

static char *shape_text(const struct rb_array *array) {
    GString *text = g_string_new("[");
    for (size_t axis = 0; axis < array->rank; axis++)
        g_string_append_printf(text, "%s%zu", axis > 0 ? "," : "", array->dims[axis]);
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}

static bool is_required(const struct rb_slot *slot) {
    return slot->kind == RB_KIND_PARAMETER ||
           (slot->kind == RB_KIND_INPUT && slot->axes == RB_AXES_STEPS);
}

static bool check_type(const struct rb_slot *slot, enum rb_stored_type type, GError **error) {
    const char *found = rb_stored_type_name(type);
    const char *wanted = rb_element_type(slot->dtype)->stored_name;
    const bool may_be_wide = (type <= RB_STORED_F64 && rb_slot_is_output(slot)) ||
                             (type == RB_STORED_I64 && slot->dtype == RB_I32);
    return may_be_wide || strcmp(found, wanted) == 0 ||
           rb_bad_input(error, "tensor '%s' is %s, not %s", rb_slot_name(slot).text, found, wanted);
}

/* Axes of 1 may follow, as in oneDNN's attention. */
static bool check_shape(const struct rb_slot *slot, const struct rb_array *found, GError **error) {
    if (found->rank >= slot->rank && memcmp(found->dims, slot->dims, sizeof slot->dims) == 0)
        return true;
    const bool is_batch_first = slot->axes == RB_AXES_STEPS && found->dims[0] == slot->dims[1] &&
                                found->dims[1] == slot->dims[0] && found->dims[2] == slot->dims[2];
    const struct rb_array wanted = array_of(slot, found->type, NULL);
    g_autofree char *found_shape = shape_text(found);
    g_autofree char *wanted_shape = shape_text(&wanted);
    return rb_bad_input(error, "tensor '%s' has shape %s, but the case needs %s%s",
                        rb_slot_name(slot).text, found_shape, wanted_shape,
                        is_batch_first ? "; a file is time-major whatever its layout, so swap the "
                                         "first two axes"
                                       : "");
}

static bool check_slot(const rb_tensor_file *file, const struct rb_slot *slot, GError **error) {
    const struct rb_slot_name name = rb_slot_name(slot);
    const struct rb_array *found = find(file, name.text);
    if (found == NULL)
        return !is_required(slot) || rb_bad_input(error, "tensor '%s' is missing", name.text);
    return check_type(slot, found->type, error) && check_shape(slot, found, error);
}

/* A misspelt expected tensor would otherwise go unchecked. */
static bool check_names(const rb_tensor_file *file, const GArray *slots, GError **error) {
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < slots->len; i++)
        g_hash_table_add(known, g_strdup(rb_slot_name(rb_slot_at(slots, i)).text));
    for (size_t i = 0; i < file->content->names->len; i++) {
        const char *name = file->content->names->pdata[i];
        if (g_hash_table_contains(known, name) || g_str_has_prefix(name, PASSED_OVER_PREFIX))
            continue;
        g_autofree char *id = rb_case_id(&file->c);
        g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(known, NULL);
        return rb_bad_input(error, "the case '%s' has no tensor '%s'%s", id, rb_excerpt(name).text,
                            rb_suggest(name, names).text);
    }
    return true;
}

static bool check_tensors(const rb_tensor_file *file, GError **error) {
    /* A file may hold the gradients of an initial state that it leaves out. */
    struct rb_problem widest = file->c.problem;
    widest.state = true;
    g_autoptr(GArray) slots = rb_slots(&widest);
    if (!check_names(file, slots, error))
        return false;
    for (size_t i = 0; i < slots->len; i++)
        if (!check_slot(file, rb_slot_at(slots, i), error))
            return false;
    return true;
}

static int64_t integer_at(const struct rb_array *array, size_t index) {
    if (array->type == RB_STORED_I64) {
        int64_t wide = 0;
        memcpy(&wide, (const char *)array->data + index * sizeof wide, sizeof wide);
        return wide;
    }
    int32_t narrow = 0;
    memcpy(&narrow, (const char *)array->data + index * sizeof narrow, sizeof narrow);
    return narrow;
}

static bool read_row_lengths(rb_tensor_file *file, GError **error) {
    const struct rb_array *lengths = find_role(file, RB_LENGTHS);
    if (lengths == NULL)
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t row = 0; row < lengths->dims[0]; row++) {
        const int64_t steps = integer_at(lengths, row);
        if (steps < 0 || (uint64_t)steps > file->c.problem.seq)
            return rb_bad_input(error, "lengths[%zu] is %" PRId64 ", not from 0 to seq=%zu", row,
                                steps, file->c.problem.seq);
        g_string_append_printf(text, "%s%" PRId64, row > 0 ? ":" : "", steps);
    }
    file->c.row_lengths = rb_intern(text->str);
    return true;
}

static bool read_case(rb_tensor_file *file, GError **error) {
    const char *line = rb_tensor_file_metadata(file, CASE_KEY);
    if (line == NULL)
        return rb_bad_input(error, "its metadata lack '" CASE_KEY
                                   "', a line such as mode=lstm hidden=4 seq=3");
    if (!rb_case_parse(line, &file->c, error)) {
        g_prefix_error(error, "metadata '" CASE_KEY "': ");
        return false;
    }
    struct rb_problem *p = &file->c.problem;
    p->bias = has_either(file, RB_BIAS_IH, RB_BIAS_HH);
    p->state = has_either(file, RB_H0, RB_C0);
    p->lengths = find_role(file, RB_LENGTHS) != NULL;
    file->c.row_lengths = NULL;
    file->c.varying_lengths = false;
    return rb_case_validate(&file->c, error) && check_tensors(file, error) &&
           read_row_lengths(file, error) &&
           (p->dtype != RB_I8 || rb_check_quantization(file->content, &file->c.problem, error));
}

rb_tensor_file *rb_tensor_file_parse(GBytes *bytes, GError **error) {
    rb_tensor_file *file = g_new0(rb_tensor_file, 1);
    file->content = rb_safetensors_parse(bytes, error);
    if (file->content != NULL && read_case(file, error))
        return file;
    rb_tensor_file_close(file);
    return NULL;
}

static GBytes *map_file(const char *path, GError **error) {
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    /* A pipe could not be read again when the case runs. */
    if (!exists || !S_ISREG(status.st_mode)) {
        (void)rb_bad_input(error, "%s", exists ? "not a regular file" : g_strerror(errno));
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) mapping = g_mapped_file_new(path, FALSE, &cause);
    if (mapping != NULL)
        return g_mapped_file_get_bytes(mapping);
    (void)rb_bad_input(error, "%s", cause->message);
    return NULL;
}

rb_tensor_file *rb_tensor_file_open(const char *path, GError **error) {
    g_autoptr(GBytes) bytes = map_file(path, error);
    rb_tensor_file *file = bytes != NULL ? rb_tensor_file_parse(bytes, error) : NULL;
    if (file == NULL)
        g_prefix_error(error, "%s: ", path);
    else
        file->c.file = rb_intern(path);
    return file;
}

rb_tensor_file *rb_tensor_file_reopen(const struct rb_case *c, GError **error) {
    g_autoptr(rb_tensor_file) file = rb_tensor_file_open(c->file, error);
    if (file == NULL || g_strcmp0(rb_tensor_file_digest(file), c->file_digest) == 0)
        return g_steal_pointer(&file);
    (void)rb_bad_input(error, "%s: has changed since this command first read it", c->file);
    return NULL;
}

void rb_tensor_file_close(rb_tensor_file *file) {
    if (file != NULL && file->content != NULL)
        rb_safetensors_free(file->content);
    g_free(file);
}

struct rb_case rb_tensor_file_case(const rb_tensor_file *file) {
    return file->c;
}

const char *rb_tensor_file_digest(const rb_tensor_file *file) {
    return rb_intern_taking(g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, file->content->bytes));
}

const char *rb_tensor_file_metadata(const rb_tensor_file *file, const char *key) {
    return g_hash_table_lookup(file->content->metadata, key);
}

float *rb_tensor_file_input(const rb_tensor_file *file, const struct rb_slot *slot) {
    const struct rb_array *array = find(file, rb_slot_name(slot).text);
    if (array != NULL)
        return slot->axes != RB_AXES_ROWS ? rb_stored_values(file->content, array, slot->role)
                                          : NULL;
    const bool is_initial_state = slot->kind == RB_KIND_INPUT && slot->axes == RB_AXES_STATES;
    const bool is_bias = slot->role == RB_BIAS_IH || slot->role == RB_BIAS_HH;
    return is_initial_state || is_bias ? g_new0(float, rb_slot_elements(slot)) : NULL;
}

double *rb_tensor_file_expected(const rb_tensor_file *file, const struct rb_slot *slot) {
    const struct rb_array *array = find(file, rb_slot_name(slot).text);
    if (array == NULL)
        return NULL;
    if (array->type == RB_STORED_F64)
        return g_memdup2(array->data, rb_array_bytes(array));
    g_autofree float *narrow = rb_stored_values(file->content, array, slot->role);
    double *values = g_new(double, rb_slot_elements(slot));
    for (size_t i = 0; i < rb_slot_elements(slot); i++)
        values[i] = narrow[i];
    return values;
}

bool rb_tensor_file_write(const char *path, const struct rb_case *c, const char *const *metadata,
                          const struct rb_stored_tensor *tensors, size_t count, GError **error) {
    g_autofree char *id = rb_case_id(c);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (metadata != NULL)
        rb_add_words(builder, metadata);
    rb_add_words(builder, RB_WORDS(CASE_KEY, id));
    g_auto(GStrv) pairs = g_strv_builder_end(builder);

    g_autofree struct rb_named_array *arrays = g_new(struct rb_named_array, count);
    for (size_t i = 0; i < count; i++) {
        const struct rb_stored_tensor *tensor = &tensors[i];
        g_snprintf(arrays[i].name, sizeof arrays[i].name, "%s%s", tensor->prefix,
                   rb_slot_name(&tensor->slot).text);
        arrays[i].array = array_of(&tensor->slot, tensor->type, tensor->data);
    }
    return rb_safetensors_write(path, (const char *const *)pairs, arrays, count, error);
}
