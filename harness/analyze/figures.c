#include "analyze/figures.h"

#include "base/text.h"
#include "base/units.h"

const char *rb_times_text(double ratio) {
    return ratio > 0 && ratio < 0.0995 ? rb_intern_printf("%.2gx", ratio)
                                       : rb_three_digits(ratio, "x");
}

double rb_declared_or_nan(const struct rb_memory_record *memory) {
    return memory->declared ? (double)memory->cache_bytes : NAN;
}

double rb_measured_or_nan(const struct rb_memory_record *memory) {
    return memory->unmeasured ? NAN : (double)rb_measured_bytes(memory);
}

const char *rb_declared_text(const struct rb_memory_record *memory) {
    return rb_intern(memory->declared ? rb_format_bytes(memory->cache_bytes).text : "-");
}

const char *rb_measured_text(const struct rb_memory_record *memory) {
    return rb_intern(memory->unmeasured ? "-" : rb_format_bytes(rb_measured_bytes(memory)).text);
}

static const char *error_text(double error) {
    return isnan(error) ? rb_intern("NaN") : rb_intern_printf(error == 0 ? "%.0f" : "%.1e", error);
}

const char *rb_max_error_text(struct rb_accuracy accuracy) {
    return accuracy.measured ? error_text(accuracy.max_error) : NULL;
}

const char *rb_rms_error_text(struct rb_accuracy accuracy) {
    return accuracy.measured ? error_text(accuracy.rms_error) : NULL;
}

const char *rb_accuracy_text(struct rb_accuracy accuracy) {
    return accuracy.measured
               ? rb_joined(rb_max_error_text(accuracy), "/", rb_rms_error_text(accuracy))
               : NULL;
}
