/* Figures of a result as tables and pictures write them. All texts are interned. */
#ifndef RB_ANALYZE_FIGURES_H
#define RB_ANALYZE_FIGURES_H

#include "store/records.h"

/* "1.25x", with three digits; NULL unless the ratio is above 0. */
const char *rb_times_text(double ratio);

/* Cache memory in bytes, as the plugin declared it and as the worker counted it. */
double rb_declared_or_nan(const struct rb_memory_record *memory);
double rb_measured_or_nan(const struct rb_memory_record *memory);

/* The same as text, or "-". */
const char *rb_declared_text(const struct rb_memory_record *memory);
const char *rb_measured_text(const struct rb_memory_record *memory);

/* "1.2e-06"; the third gives both, with a slash between. NULL unless they were measured. */
const char *rb_max_error_text(struct rb_accuracy accuracy);
const char *rb_rms_error_text(struct rb_accuracy accuracy);
const char *rb_accuracy_text(struct rb_accuracy accuracy);

#endif
