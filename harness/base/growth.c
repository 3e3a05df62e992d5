/* Parses an allowed growth: a percentage, or a number of bytes with its unit. */
#include "base/growth.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "base/units.h"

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
