/* Statistics of a sample of doubles, as pure functions. */
#ifndef RB_BASE_STATISTICS_H
#define RB_BASE_STATISTICS_H

#include <stddef.h>

void rb_sort(double *values, size_t count);

/* None of these reorders `values`; all need at least one. */
double rb_quantile(const double *values, size_t count, double fraction);
double rb_median(const double *values, size_t count);
double rb_mean(const double *values, size_t count);

/* A location with its standard error. With no degrees of freedom there is no interval. */
struct rb_estimate {
    double centre, error;
    size_t freedom;
};

/* The mean without the lowest and highest fifth, with Tukey and McLaughlin's error. */
struct rb_estimate rb_trimmed_mean(const double *values, size_t count);

/* Half the width of the interval that misses the truth with that chance. May be infinite. */
double rb_half_width(struct rb_estimate estimate, double miss);

#endif
