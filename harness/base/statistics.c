/* Quantiles, trimmed means, and confidence intervals from Student's t distribution. */
#include "base/statistics.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

static int ascending(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

void rb_sort(double *values, size_t count) {
    qsort(values, count, sizeof *values, ascending);
}

static double *sorted_copy(const double *values, size_t count) {
    double *sorted = g_memdup2(values, count * sizeof *values);
    rb_sort(sorted, count);
    return sorted;
}

double rb_quantile(const double *values, size_t count, double fraction) {
    g_autofree double *sorted = sorted_copy(values, count);
    const double rank = fraction * (double)(count - 1);
    const size_t below = (size_t)rank, above = MIN(below + 1, count - 1);
    return sorted[below] + (rank - (double)below) * (sorted[above] - sorted[below]);
}

double rb_mean(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

double rb_median(const double *values, size_t count) {
    return rb_quantile(values, count, 0.5);
}

struct rb_estimate rb_trimmed_mean(const double *values, size_t count) {
    g_autofree double *sorted = sorted_copy(values, count);
    const size_t cut = count / 5, kept = count - 2 * cut;
    const double lowest = sorted[cut], highest = sorted[count - 1 - cut];
    double kept_sum = 0, squares = 0;
    for (size_t i = cut; i < count - cut; i++)
        kept_sum += sorted[i];
    const double clamped_mean = (kept_sum + (double)cut * (lowest + highest)) / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += pow(CLAMP(sorted[i], lowest, highest) - clamped_mean, 2);
    return (struct rb_estimate){
        .centre = kept_sum / (double)kept,
        .error = kept > 1 ? sqrt(squares / (double)(kept * (kept - 1))) : 0,
        .freedom = kept - 1,
    };
}

/* P(|T| < sqrt(freedom) tan(angle)) for Student's T, by the finite series for whole degrees. */
static double student_coverage(double angle, size_t freedom) {
    const bool odd = freedom % 2 == 1;
    const double cosine = cos(angle);
    double term = odd ? cosine : 1, sum = 0;
    for (size_t power = odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
}

double rb_half_width(struct rb_estimate estimate, double miss) {
    if (estimate.freedom == 0)
        return INFINITY;
    double low = 0, high = M_PI_2;
    for (int halving = 0; halving < 50; halving++) {
        const double middle = (low + high) / 2;
        *(student_coverage(middle, estimate.freedom) < 1 - miss ? &low : &high) = middle;
    }
    return estimate.error * sqrt((double)estimate.freedom) * tan(high);
}
