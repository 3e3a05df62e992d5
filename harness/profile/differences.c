/* Tallies each function's time by launch, and tests the paired differences of two sides. */
#include "profile/differences.h"

#include <math.h>
#include <string.h>

#include "base/statistics.h"

/* The chance that sides with the same code have any function named. */
#define FALSE_NAMING 0.005
/* A smaller share of the time is not worth a look, and is within the luck of where code lies. */
#define LEAST_SHARE 0.01

/* With this many degrees of freedom, Student's t is the normal distribution. */
enum { AS_IF_NORMAL = 1000 };

enum { FEWEST_TO_TRIM = 10 };

rb_tally rb_tally_new(size_t launches, double sample_s) {
    return (rb_tally){launches, sample_s, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void rb_tally_clear(rb_tally *tally) {
    g_clear_pointer(&tally->seconds, g_hash_table_unref);
}

void rb_tally_add(rb_tally *tally, size_t launch, const char *name, double seconds) {
    double *launches = g_hash_table_lookup(tally->seconds, name);
    if (launches == NULL) {
        launches = g_new0(double, tally->launches);
        g_hash_table_insert(tally->seconds, (void *)name, launches);
    }
    launches[launch] += seconds;
}

static int longest_first(const void *a, const void *b) {
    const struct rb_time_spent *left = a, *right = b;
    if (left->seconds != right->seconds)
        return left->seconds < right->seconds ? 1 : -1;
    return strcmp(left->name, right->name);
}

GArray *rb_tally_means(const rb_tally *tally) {
    GArray *means = g_array_new(FALSE, FALSE, sizeof(struct rb_time_spent));
    GHashTableIter names;
    g_hash_table_iter_init(&names, tally->seconds);
    for (void *name, *launches; g_hash_table_iter_next(&names, &name, &launches);) {
        const struct rb_time_spent mean = {name, rb_mean(launches, tally->launches)};
        g_array_append_val(means, mean);
    }
    g_array_sort(means, longest_first);
    return means;
}

static double total_of(const GArray *means) {
    double total = 0;
    for (size_t i = 0; i < means->len; i++)
        total += g_array_index(means, struct rb_time_spent, i).seconds;
    return total;
}

static double seconds_in(const rb_tally *tally, const char *name, size_t launch) {
    const double *launches = g_hash_table_lookup(tally->seconds, name);
    return launches != NULL ? launches[launch] : 0;
}

/* Trimming keeps a disturbed launch out, but among few it leaves no degrees of freedom to speak of.
 */
static struct rb_estimate estimate_from(const double *values, size_t count) {
    if (count >= FEWEST_TO_TRIM)
        return rb_trimmed_mean(values, count);
    const double mean = rb_mean(values, count);
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return (struct rb_estimate){mean, sqrt(squares / (double)(count * (count - 1))), count - 1};
}

static double usual_seconds(const rb_tally *tally, const char *name) {
    const double *launches = g_hash_table_lookup(tally->seconds, name);
    return launches != NULL ? estimate_from(launches, tally->launches).centre : 0;
}

/* The scatter of the launches holds the sampling error, the machine's noise and each process's
 * luck. A function with few samples can have the same count in each launch by chance, so its error
 * is at least that of counting them. For regular ticks, half of a Poisson count's error is a safe
 * floor. */
static struct rb_function_change change_in(const char *name, const rb_tally *baseline,
                                           const rb_tally *candidate, double miss, bool *is_real) {
    g_autofree double *differences = g_new(double, baseline->launches);
    for (size_t i = 0; i < baseline->launches; i++)
        differences[i] = seconds_in(candidate, name, i) - seconds_in(baseline, name, i);
    const struct rb_estimate difference = estimate_from(differences, baseline->launches);
    struct rb_function_change change = {name, usual_seconds(baseline, name),
                                        usual_seconds(candidate, name)};
    const double counting =
        sqrt(change.baseline_s * baseline->sample_s + change.candidate_s * candidate->sample_s);
    const struct rb_estimate counted = {.error = counting / 2, .freedom = AS_IF_NORMAL};
    change.error_s = fmax(rb_half_width(difference, miss), rb_half_width(counted, miss));
    *is_real = fmin(fabs(difference.centre), fabs(change.candidate_s - change.baseline_s)) >
               change.error_s;
    return change;
}

static int most_grown_first(const void *a, const void *b) {
    const struct rb_function_change *left = a, *right = b;
    const double order =
        (right->candidate_s - right->baseline_s) - (left->candidate_s - left->baseline_s);
    return order != 0 ? (order > 0) - (order < 0) : strcmp(left->name, right->name);
}

static void add_names(GHashTable *names, const GArray *means, double least_s) {
    for (size_t i = 0; i < means->len; i++)
        if (g_array_index(means, struct rb_time_spent, i).seconds > least_s)
            g_hash_table_add(names, (void *)g_array_index(means, struct rb_time_spent, i).name);
}

GArray *rb_function_changes(const rb_tally *baseline, const rb_tally *candidate) {
    g_autoptr(GArray) before = rb_tally_means(baseline);
    g_autoptr(GArray) after = rb_tally_means(candidate);
    const double least_s = LEAST_SHARE * fmax(total_of(before), total_of(after));
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    add_names(names, before, least_s);
    add_names(names, after, least_s);

    GArray *changes = g_array_new(FALSE, FALSE, sizeof(struct rb_function_change));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, names);
    for (void *name; g_hash_table_iter_next(&iterator, &name, NULL);) {
        bool is_real = false;
        const struct rb_function_change change =
            change_in(name, baseline, candidate, FALSE_NAMING / g_hash_table_size(names), &is_real);
        if (is_real && fabs(change.candidate_s - change.baseline_s) > least_s)
            g_array_append_val(changes, change);
    }
    g_array_sort(changes, most_grown_first);
    return changes;
}
