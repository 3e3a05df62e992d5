#include "timing/pace.h"

#include <math.h>

#include "base/statistics.h"

/* Past this, short turns have cost a kernel the cache that its weights live in. */
#define MOST_BRISK_SLOWDOWN 1.5
/* Whatever the threshold, a change as large is worth its true figure. */
#define MOST_BRISK_CHANGE 0.05

struct rb_pace_history rb_pace_history_new(void) {
    return (struct rb_pace_history){.slowdowns = g_array_new(FALSE, FALSE, sizeof(double)),
                                    .log_ratios = g_array_new(FALSE, FALSE, sizeof(double))};
}

void rb_pace_history_clear(struct rb_pace_history *seen) {
    g_clear_pointer(&seen->slowdowns, g_array_unref);
    g_clear_pointer(&seen->log_ratios, g_array_unref);
}

double rb_usual_slowdown(const struct rb_pace_history *seen) {
    const GArray *slowdowns = seen->slowdowns;
    return slowdowns->len > 0 ? rb_median((const double *)slowdowns->data, slowdowns->len) : 1;
}

bool rb_bears_brisk_rounds(const struct rb_pace_history *brisk) {
    return rb_usual_slowdown(brisk) < MOST_BRISK_SLOWDOWN;
}

/* Either way. */
static double usual_change(const struct rb_contender pair[2], enum rb_series series) {
    const GArray *a = pair[0].series[series], *b = pair[1].series[series];
    const size_t count = MIN(a->len, b->len);
    if (count == 0)
        return 0;
    g_autofree double *logs = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        logs[i] = log(g_array_index(b, double, i) / g_array_index(a, double, i));
    return expm1(fabs(rb_median(logs, count)));
}

/* About a ratio of 1. A pace that has not been tried has none, and so gets its turn. */
static double scatter_of(const struct rb_pace_history *seen) {
    double squares = 0;
    for (size_t i = 0; i < seen->log_ratios->len; i++)
        squares += pow(g_array_index(seen->log_ratios, double, i), 2);
    return expm1(sqrt(squares / MAX(seen->log_ratios->len, 1)));
}

enum rb_pace rb_pace_for(const struct rb_contender pair[2],
                         const struct rb_pace_history seen[RB_PACE_COUNT], double threshold) {
    const double limit = fmin(threshold, MOST_BRISK_CHANGE);
    const bool differ =
        fmax(usual_change(pair, RB_SERIES_SHARED), usual_change(pair, RB_SERIES_MEAN)) > limit;
    const bool brisk_scatters =
        scatter_of(&seen[RB_BRISK]) > fmax(scatter_of(&seen[RB_GENTLE]), limit);
    return differ || brisk_scatters ? RB_GENTLE : RB_BRISK;
}
