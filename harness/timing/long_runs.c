/* Combines long runs call by call, to tell a kernel's own stalls from the machine's. */
#include "timing/long_runs.h"

#include "base/statistics.h"

/* The call that is reported is the first to reach ALIKE_STALL_SHARE of the worst call's time. A
 * later one repeats that stall if it has REPEATED_STALL_SHARE of the worst call's excess over the
 * median. */
#define ALIKE_STALL_SHARE 0.9
#define REPEATED_STALL_SHARE 0.5

static GArray *no_values(void) {
    return g_array_new(FALSE, FALSE, sizeof(double));
}

struct rb_long_runs rb_long_runs_new(void) {
    return (struct rb_long_runs){no_values(), no_values(), no_values(),
                                 no_values(), no_values(), no_values()};
}

void rb_long_runs_clear(struct rb_long_runs *runs) {
    GArray *const all[] = {runs->means,  runs->medians,     runs->slowest,
                           runs->ageing, runs->allocations, runs->least};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        g_array_unref(all[i]);
}

static void append(GArray *values, double value) {
    g_array_append_val(values, value);
}

static double largest_of(const GArray *values) {
    double largest = 0;
    for (size_t i = 0; i < values->len; i++)
        largest = fmax(largest, g_array_index(values, double, i));
    return largest;
}

void rb_long_runs_add(struct rb_long_runs *runs, const GArray *calls_s, uint64_t allocations) {
    const double *calls = (const double *)calls_s->data;
    const size_t count = calls_s->len, quarter = (count + 3) / 4;
    const double median = rb_median(calls, count);
    /* Only the calls that every run made can be told from the machine's stalls. */
    const bool is_first = runs->means->len == 0;
    g_array_set_size(runs->least, is_first ? calls_s->len : MIN(runs->least->len, calls_s->len));
    for (size_t i = 0; i < runs->least->len; i++) {
        double *least = &g_array_index(runs->least, double, i);
        *least = is_first ? calls[i] / median : fmin(*least, calls[i] / median);
    }
    append(runs->means, rb_mean(calls, count));
    append(runs->medians, median);
    append(runs->slowest, largest_of(calls_s));
    append(runs->ageing, rb_median(calls + count - quarter, quarter) / rb_median(calls, quarter));
    append(runs->allocations, (double)allocations / (double)count);
}

static double median_of(const GArray *values) {
    return rb_median((const double *)values->data, values->len);
}

/* Finds the calls that are about as slow as the worst, and whether they come regularly. */
static void find_stalls(const GArray *least, double worst, uint32_t calls_before,
                        struct rb_long_run_record *record) {
    const double *calls = (const double *)least->data;
    uint32_t first = 0;
    while (calls[first] < ALIKE_STALL_SHARE * worst)
        first++;
    record->worst_call = calls_before + 1 + first;
    record->worst_count = 1;
    bool is_regular = true;
    for (uint32_t call = first + 1, last = first; call < least->len; call++) {
        if (calls[call] - 1 < REPEATED_STALL_SHARE * (worst - 1))
            continue;
        is_regular &= last == first || call - last == record->worst_period;
        record->worst_period = call - last;
        record->worst_count++;
        last = call;
    }
    if (!is_regular || record->worst_count * record->worst_period < least->len - first)
        record->worst_period = 0;
}

struct rb_long_run_record rb_long_runs_record(const struct rb_long_runs *runs,
                                              uint32_t calls_before) {
    if (runs->means->len == 0)
        return (struct rb_long_run_record){0};
    const double worst = largest_of(runs->least);
    struct rb_long_run_record record = {
        .calls = runs->least->len,
        /* If every call was under the median in some run, `worst` is under 1. The worst call is
         * never faster than the median. */
        .worst_s = fmax(worst, 1) * median_of(runs->medians),
        .last_call = calls_before + runs->least->len,
        .ageing = median_of(runs->ageing),
        .allocations = median_of(runs->allocations),
    };
    find_stalls(runs->least, worst, calls_before, &record);
    return record;
}
