/* A cache of data sets, each drawn from a recipe or read from a tensor file. */
#include "check/datasets.h"

#include "input/tensor_file.h"
#include "model/sizes.h"
#include "oracle/generate.h"

enum { FEWEST_SHARED_WEIGHTS = 1 << 14, SWEPT_FILE_SEED = 1, MOST_SPARE_BYTES = 64 << 20 };

struct rb_datasets {
    GHashTable *by_key;
    const rb_dataset *first; /* It has borrowed no parameters from another. */
    uint64_t spare_bytes;    /* The size of all data sets but the first. */
};

rb_datasets *rb_datasets_new(void) {
    rb_datasets *datasets = g_new0(rb_datasets, 1);
    datasets->by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)rb_dataset_free);
    return datasets;
}

void rb_datasets_free(rb_datasets *datasets) {
    g_hash_table_unref(datasets->by_key);
    g_free(datasets);
}

void rb_datasets_forget(rb_datasets *datasets) {
    g_hash_table_remove_all(datasets->by_key);
    *datasets = (rb_datasets){datasets->by_key};
}

static gboolean is_other(void *key, void *data, void *first) {
    (void)key;
    return data != first;
}

void rb_datasets_trim(rb_datasets *datasets) {
    if (datasets->spare_bytes <= MOST_SPARE_BYTES)
        return;
    g_hash_table_foreach_remove(datasets->by_key, is_other, (void *)datasets->first);
    datasets->spare_bytes = 0;
}

static bool fits_inputs_of(const rb_tensor_file *file, const struct rb_case *c) {
    const struct rb_case own = rb_case_data_alone(rb_tensor_file_case(file));
    return rb_same_problem(&own.problem, &c->problem) && own.row_lengths == c->row_lengths;
}

/* The seed is fixed because results name a case's data by its id and the file's content alone. */
static rb_dataset *draw_for_weights(const rb_tensor_file *file, const struct rb_case *c,
                                    const struct rb_recipe *asked) {
    g_autoptr(GArray) slots = rb_slots(&c->problem);
    g_autofree float **parameters = g_new0(float *, slots->len);
    for (size_t i = 0; rb_slot_at(slots, i)->kind == RB_KIND_PARAMETER; i++)
        parameters[i] = rb_tensor_file_input(file, rb_slot_at(slots, i));
    const struct rb_recipe recipe = {
        .seed = SWEPT_FILE_SEED, .exhaustive = asked->exhaustive, .threads = asked->threads};
    return rb_dataset_generate_for(c, &recipe, parameters,
                                   rb_tensor_file_case(file).problem.dtype != c->problem.dtype);
}

rb_dataset *rb_dataset_load(const struct rb_case *c, const struct rb_recipe *recipe,
                            GError **error) {
    g_autoptr(rb_tensor_file) file = rb_tensor_file_reopen(c, error);
    if (file == NULL)
        return NULL;
    if (c->file_words != NULL && !fits_inputs_of(file, c))
        return draw_for_weights(file, c, recipe);
    g_autoptr(GArray) slots = rb_slots(&c->problem);
    g_autofree float **inputs = g_new0(float *, slots->len);
    g_autofree double **expected = g_new0(double *, slots->len);
    for (size_t i = 0; i < slots->len; i++) {
        const struct rb_slot *slot = rb_slot_at(slots, i);
        if (rb_slot_is_output(slot))
            expected[i] = rb_tensor_file_expected(file, slot);
        else if (slot->role != RB_LENGTHS)
            inputs[i] = rb_tensor_file_input(file, slot);
    }
    return rb_dataset_adopt(c, inputs, expected);
}

/* Large weights take long to draw, and most variations of a case have the same ones. */
static const rb_dataset *find_same_parameters(const rb_datasets *datasets, const struct rb_case *c,
                                              const struct rb_recipe *recipe) {
    if (rb_parameter_count(&c->problem) < FEWEST_SHARED_WEIGHTS)
        return NULL;
    GHashTableIter all;
    g_hash_table_iter_init(&all, datasets->by_key);
    for (void *data = NULL; g_hash_table_iter_next(&all, NULL, &data);)
        if (rb_dataset_has_parameters_of(data, c, recipe))
            return data;
    return NULL;
}

rb_dataset *rb_datasets_get(rb_datasets *datasets, const struct rb_case *c,
                            const struct rb_recipe *recipe, GError **error) {
    const struct rb_case plain = rb_case_data_alone(*c);
    g_autofree char *id = rb_case_id(&plain), *how = rb_recipe_text(recipe);
    g_autofree char *key = g_strdup_printf("%s %s %d", id, how, c->file != NULL);
    rb_dataset *data = g_hash_table_lookup(datasets->by_key, key);
    if (data != NULL)
        return data;
    if (c->file != NULL)
        data = rb_dataset_load(&plain, recipe, error);
    else
        data = rb_dataset_generate_sharing(&plain, recipe,
                                           find_same_parameters(datasets, &plain, recipe));
    if (data == NULL)
        return NULL;
    if (datasets->first == NULL)
        datasets->first = data;
    else
        datasets->spare_bytes += rb_dataset_kept_bytes(c, recipe->exhaustive);
    g_hash_table_insert(datasets->by_key, g_steal_pointer(&key), data);
    return data;
}

void rb_datasets_keep(rb_datasets *datasets, rb_dataset *data) {
    datasets->spare_bytes += rb_dataset_kept_bytes(&data->c, true);
    g_hash_table_insert(datasets->by_key, g_strdup_printf("%p", (void *)data), data);
}
