#include "base/percent.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/suggest.h"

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
