/* Figures as people read and type them, and limits on their growth. */
#include "base/units.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/suggest.h"

/* Formats seconds, bytes and ratios with their units, and parses percentages. */

int rb_decimals_for(double value) {
    return (value < 9.995) + (value < 99.95);
}

static struct rb_figure three_digits(double value, const char *unit) {
    struct rb_figure figure;
    g_snprintf(figure.text, sizeof figure.text, "%.*f %s", rb_decimals_for(value), value, unit);
    return figure;
}

struct rb_figure rb_format_seconds(double seconds) {
    if (seconds < 0.9995e-3)
        return three_digits(seconds * 1e6, "us");
    if (seconds < 0.9995)
        return three_digits(seconds * 1e3, "ms");
    if (seconds < 120)
        return three_digits(seconds, "s");
    return seconds < 7200 ? three_digits(seconds / 60, "min") : three_digits(seconds / 3600, "h");
}

struct rb_figure rb_format_bytes(uint64_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < 1024) {
        struct rb_figure figure;
        g_snprintf(figure.text, sizeof figure.text, "%u B", (unsigned)bytes);
        return figure;
    }
    double value = (double)bytes / 1024;
    size_t unit = 0;
    for (; value >= 1024; unit++)
        value /= 1024;
    return three_digits(value, units[unit]);
}

struct rb_figure rb_format_change(double ratio) {
    struct rb_figure figure;
    g_snprintf(figure.text, sizeof figure.text, "%+.1f%%", 100 * (ratio - 1));
    return figure;
}

bool rb_percent_parse(const char *text, double *fraction, GError **error) {
    char *end = NULL;
    const double percent = g_ascii_strtod(text, &end);
    const bool plain = end != text && end == text + strspn(text, "0123456789.");
    const char *unit = end + strspn(end, " ");
    if (!plain || !isfinite(percent) || (*unit != '\0' && strcmp(unit, "%") != 0))
        return rb_bad_input(error, "'%s' is not a percentage such as 3%% or 0.5%%",
                            rb_excerpt(text).text);
    if (*unit == '\0' && percent > 0 && percent < 1)
        return rb_bad_input(error, "'%s' could be a fraction or a percentage; write %g%% or %g%%",
                            rb_excerpt(text).text, 100 * percent, percent);
    *fraction = percent / 100;
    return true;
}

/* Parses an allowed growth: a percentage, or a number of bytes with its unit. */

/* A unit of one letter, such as K, is a power of 1024, as in sort and Slurm. */
static const struct {
    const char *name;
    double bytes;
} units[] = {
    {"B", 1},      {"byte", 1},     {"bytes", 1}, {"K", 0x1p10}, {"KiB", 0x1p10}, {"kB", 1e3},
    {"M", 0x1p20}, {"MiB", 0x1p20}, {"MB", 1e6},  {"G", 0x1p30}, {"GiB", 0x1p30}, {"GB", 1e9},
};

bool rb_growth_parse(const char *text, struct rb_growth *growth, GError **error) {
    *growth = (struct rb_growth){0};
    char *end = NULL;
    const double number = g_ascii_strtod(text, &end);
    const bool plain = end != text && end == text + strspn(text, "0123456789.");
    const char *unit = end + strspn(end, " ");
    if (plain && (*unit == '\0' || *unit == '%'))
        return rb_percent_parse(text, &growth->share, error);
    for (size_t i = 0; plain && i < G_N_ELEMENTS(units); i++) {
        const double bytes = number * units[i].bytes;
        const bool whole = units[i].bytes > 1 || bytes == floor(bytes);
        if (g_ascii_strcasecmp(unit, units[i].name) == 0 && whole && bytes < 0x1p53) {
            growth->bytes = (uint64_t)round(bytes);
            return true;
        }
    }
    return rb_bad_input(error,
                        "'%s' is not a percentage such as 3%%, or a size such as 512B or 2MiB",
                        rb_excerpt(text).text);
}
