/* Splits a list of cases among machines. */
#include "base/error.h"
#include "base/size.h"
#include "base/suggest.h"
#include "input/cases.h"
#include "model/limits.h"
#include "model/sizes.h"

/* Launching workers and sampling times cost about this many FLOPs however small a case is. A
 * parameter costs as much as this many more tokens, for it is drawn, converted and streamed. */
enum { FLOPS_PER_CASE = 500 * 1000 * 1000, TOKENS_PER_SETUP = 8 };

bool rb_shard_parse(const char *text, struct rb_shard *shard, GError **error) {
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    guint64 index = 0, count = 0;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, RB_MAX_CASES, &count, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1, count, &index, NULL))
        return rb_bad_input(error, "--shard cannot be '%s': it takes K/N, with K from 1 to N",
                            rb_excerpt(text).text);
    *shard = (struct rb_shard){(uint32_t)index, (uint32_t)count};
    return true;
}

/* A case or a shard. Costs are integers, so that every machine comes to the same split. */
struct load {
    uint64_t cost;
    size_t index;
};

static int compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int heaviest_first(const void *left, const void *right) {
    const struct load *a = left, *b = right;
    return a->cost != b->cost ? compare(b->cost, a->cost) : compare(a->index, b->index);
}

static int lightest_first(const void *left, const void *right, void *unused G_GNUC_UNUSED) {
    const struct load *a = left, *b = right;
    return a->cost != b->cost ? compare(a->cost, b->cost) : compare(a->index, b->index);
}

static GArray *cases_by_cost(const GArray *cases) {
    GArray *loads = g_array_sized_new(FALSE, FALSE, sizeof(struct load), cases->len);
    for (size_t i = 0; i < cases->len; i++) {
        const struct rb_case *c = &g_array_index(cases, struct rb_case, i);
        const uint64_t tokens = rb_size_sum(rb_case_most_tokens(c), TOKENS_PER_SETUP);
        const struct load load = {rb_size_sum(rb_flop_count(&c->problem, tokens), FLOPS_PER_CASE),
                                  i};
        g_array_append_val(loads, load);
    }
    g_array_sort(loads, heaviest_first);
    return loads;
}

/* The costliest case left goes to the shard that has least so far. */
void rb_cases_keep_shard(GArray *cases, struct rb_shard shard) {
    if (shard.count <= 1 || cases->len == 0)
        return;
    g_autofree struct load *totals = g_new0(struct load, shard.count);
    g_autoptr(GSequence) queue = g_sequence_new(NULL);
    for (size_t i = 0; i < shard.count; i++) {
        totals[i].index = i + 1;
        g_sequence_append(queue, &totals[i]);
    }

    g_autoptr(GArray) loads = cases_by_cost(cases);
    bool *kept = g_new0(bool, cases->len);
    for (size_t i = 0; i < loads->len; i++) {
        const struct load *load = &g_array_index(loads, struct load, i);
        GSequenceIter *lightest = g_sequence_get_begin_iter(queue);
        struct load *total = g_sequence_get(lightest);
        kept[load->index] = total->index == shard.index;
        total->cost = rb_size_sum(total->cost, load->cost);
        g_sequence_sort_changed(lightest, lightest_first, NULL);
    }

    guint count = 0;
    for (size_t i = 0; i < cases->len; i++)
        if (kept[i])
            g_array_index(cases, struct rb_case, count++) = g_array_index(cases, struct rb_case, i);
    g_array_set_size(cases, count);
    g_free(kept);
}
