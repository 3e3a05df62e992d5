/* Which code ran: each label's path, CPU and kernels, and what an emulator kept from being checked.
 */
#include <string.h>

#include "base/groups.h"
#include "base/text.h"
#include "report/phrases.h"
#include "report/sections.h"
#include "store/code.h"
#include "store/identity.h"

enum { MOST_KERNELS_NAMED = 2 };

static const struct rb_impl_record *impl_of(const struct rb_result_record *result) {
    static const struct rb_impl_record unknown;
    const struct rb_impl_record *impl = rb_impl_of(result->run, result->impl);
    return impl != NULL ? impl : &unknown;
}

static const void *kernel_of(const void *result) {
    return ((const struct rb_result_record *)result)->kernel;
}

static const void *label_on_machine(const void *result) {
    return rb_joined(rb_result_impl(result), "\n", rb_result_machine(result));
}

static int largest_first(const void *a, const void *b) {
    return (int)(*(GPtrArray *const *)b)->len - (int)(*(GPtrArray *const *)a)->len;
}

/* "avx2 (12); scalar (3)" */
static const char *kernels_text(const GPtrArray *results) {
    g_autoptr(GPtrArray) groups = rb_group_by(results, kernel_of);
    g_ptr_array_sort(groups, largest_first);
    const char *text = NULL;
    for (guint i = 0; i < MIN(groups->len, MOST_KERNELS_NAMED); i++) {
        const GPtrArray *group = groups->pdata[i];
        const char *kernel = rb_printable(kernel_of(group->pdata[0]));
        text = rb_joined(
            text, "; ", groups->len > 1 ? rb_intern_printf("%s (%u)", kernel, group->len) : kernel);
    }
    return groups->len > MOST_KERNELS_NAMED
               ? rb_intern_printf("%s; and %u more", text, groups->len - MOST_KERNELS_NAMED)
               : text;
}

static struct rb_row row_of(const rb_overview *overview, const GPtrArray *results) {
    const struct rb_result_record *first = results->pdata[0];
    const struct rb_impl_record *impl = impl_of(first);
    size_t passed = 0, wrong = 0;
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        passed += result->status == RB_PASS;
        wrong += rb_outcome_is_wrong(result->status);
    }
    const char *label = rb_joined(first->impl, " on ", rb_overview_machine(overview, first->run));
    if (impl->code_path != NULL && strstr(label, rb_joined("@", "", impl->code_path)) == NULL)
        label = rb_intern_printf("%s (%s)", label, impl->code_path);
    return (struct rb_row){wrong > 0 ? RB_TONE_BAD : RB_TONE_PLAIN,
                           {label, impl->cpu == NULL ? impl->runner : NULL,
                            rb_intern_printf("%zu", passed), rb_intern_printf("%zu", wrong),
                            rb_intern_printf("%zu", results->len - passed - wrong),
                            kernels_text(results)}};
}

/* Tables of times name their kernels themselves. */
static gboolean is_worth_a_row(const void *item, const void *unused G_GNUC_UNUSED) {
    const struct rb_result_record *result = item;
    const struct rb_impl_record *impl = impl_of(result);
    if (g_strcmp0(result->run->verb, "check") == 0 && result->kernel != NULL)
        return true;
    const bool is_of_a_check = result->corner || g_strcmp0(result->run->verb, "check") == 0;
    return is_of_a_check && (impl->runner != NULL || impl->code_path != NULL);
}

static void describe_labels(GArray *section, const rb_overview *overview, const GPtrArray *labels,
                            size_t most_rows) {
    GArray *rows = rb_rows_new(
        (struct rb_row){.cells = {"impl", "runner", ">passed", ">failed", ">not run", "kernels"}});
    for (guint i = 0; i < MIN(labels->len, most_rows); i++) {
        const struct rb_row row = row_of(overview, labels->pdata[i]);
        g_array_append_val(rows, row);
    }
    rb_count_further_rows(rows, labels->len);
    rb_add_block(section, RB_BLOCK_HEADING, RB_TONE_PLAIN, "Paths and kernels");
    rb_add_table(section, rows);
}

static void *work_of(const struct rb_result_record *result) {
    return (void *)rb_intern_printf("%p %u", (const void *)rb_work_key(rb_result_identity(result)),
                                    result->threads);
}

/* If two labels named the same kernel in every case for which both named one, gives one such
 * result. Else NULL. */
static const struct rb_result_record *same_kernels(GHashTable *by_work, const GPtrArray *others) {
    const struct rb_result_record *example = NULL;
    for (guint i = 0; i < others->len; i++) {
        const struct rb_result_record *other = others->pdata[i];
        const char *kernel = g_hash_table_lookup(by_work, work_of(other));
        if (kernel == NULL || other->kernel == NULL)
            continue;
        if (kernel != other->kernel)
            return NULL;
        example = example != NULL ? example : other;
    }
    return example;
}

/* The two sides of a comparison are meant to be alike, unless they are set up differently. So are
 * the vector lengths of one instruction set. */
static bool are_meant_to_differ(const struct rb_result_record *a,
                                const struct rb_result_record *b) {
    const struct rb_impl_record *of_a = impl_of(a), *of_b = impl_of(b);
    if (a->run != b->run || of_a->cpu != of_b->cpu)
        return false;
    if (!rb_run_compares(a->run))
        return true;
    return of_a->sha256 == of_b->sha256 &&
           (of_a->code_path != of_b->code_path || of_a->env != of_b->env);
}

static void describe_twins(GArray *section, const GPtrArray *labels) {
    g_autofree bool *is_named = g_new0(bool, labels->len);
    for (guint i = 0; i < labels->len; i++) {
        const GPtrArray *results = labels->pdata[i];
        g_autoptr(GHashTable) by_work = g_hash_table_new(NULL, NULL);
        for (guint k = 0; !is_named[i] && k < results->len; k++)
            g_hash_table_insert(by_work, work_of(results->pdata[k]),
                                (void *)kernel_of(results->pdata[k]));
        const char *twins = NULL, *kernel = NULL;
        for (guint k = i + 1; k < labels->len; k++) {
            const struct rb_result_record *example = same_kernels(by_work, labels->pdata[k]);
            if (example == NULL || !are_meant_to_differ(results->pdata[0], example))
                continue;
            is_named[k] = true;
            twins = rb_joined(twins, ", ", example->impl);
            kernel = example->kernel;
        }
        if (twins != NULL)
            rb_add_block(section, RB_BLOCK_LINE, RB_TONE_UNSURE,
                         rb_intern_printf("Warning: %s reported the same kernel as %s in every "
                                          "case, such as '%s'.",
                                          twins, (const char *)rb_result_impl(results->pdata[0]),
                                          kernel));
    }
}

void rb_describe_same_kernels(GArray *section, const rb_overview *overview) {
    g_autoptr(GPtrArray) labels = rb_group_by(overview->with_corners, label_on_machine);
    describe_twins(section, labels);
}

/* A check that did not apply to one case of a label, and says why. */
struct gap {
    const struct rb_result_record *result;
    const struct rb_check_record *check;
};

static const void *gap_reason(const void *item) {
    const struct rb_check_record *check = ((const struct gap *)item)->check;
    return rb_joined(check->name, ": ", check->note);
}

static const void *gap_label(const void *gap) {
    return rb_result_impl(((const struct gap *)gap)->result);
}

static const void *gap_case(const void *gap) {
    return work_of(((const struct gap *)gap)->result);
}

static void describe_gaps(GArray *section, const GPtrArray *results) {
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(struct gap));
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        for (size_t k = 0; k < rb_length(result->checks) && impl_of(result)->runner != NULL; k++) {
            const struct gap gap = {result,
                                    &g_array_index(result->checks, struct rb_check_record, k)};
            if (gap.check->verdict == RB_CHECK_NOT_APPLICABLE && gap.check->note != NULL)
                g_array_append_val(gaps, gap);
        }
    }
    g_autoptr(GPtrArray) all = rb_pointers_to(gaps);
    g_autoptr(GPtrArray) reasons = rb_group_by(all, gap_reason);
    if (reasons->len > 0)
        rb_add_block(section, RB_BLOCK_HEADING, RB_TONE_PLAIN,
                     "Checks that could not apply under emulation");
    for (guint i = 0; i < reasons->len; i++)
        rb_add_block(
            section, RB_BLOCK_ITEM, RB_TONE_PLAIN,
            rb_intern_printf("%s (%s, on %s)", (const char *)gap_reason(rb_first_of(reasons, i)),
                             rb_list_distinct(reasons->pdata[i], gap_label),
                             rb_counted(rb_count_distinct(reasons->pdata[i], gap_case), "case")));
}

void rb_describe_kernels(GArray *section, const rb_overview *overview, size_t most_rows) {
    g_autoptr(GPtrArray) all = rb_group_by(overview->with_corners, label_on_machine);
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++)
        if (g_ptr_array_find_with_equal_func(all->pdata[i], NULL, is_worth_a_row, NULL))
            g_ptr_array_add(labels, all->pdata[i]);
    if (labels->len > 0)
        describe_labels(section, overview, labels, most_rows);
    describe_gaps(section, overview->with_corners);
}
