/* The kinds of picture. Each function adds those that its records allow, possibly none. */
#ifndef RB_PICTURES_GALLERY_H
#define RB_PICTURES_GALLERY_H

#include <math.h>

#include "pictures/picture.h"

/* All pictures of an overview, as struct rb_picture *, the most telling first. */
GPtrArray *rb_pictures_of(const rb_overview *overview);

/* These take the results of one machine. */
void rb_picture_speeds(const struct rb_gallery *gallery, const GPtrArray *results);
void rb_picture_sweeps(const struct rb_gallery *gallery, const GPtrArray *results);
void rb_picture_memory(const struct rb_gallery *gallery, const GPtrArray *results);
void rb_picture_errors(const struct rb_gallery *gallery, const GPtrArray *results);
void rb_picture_rooflines(const struct rb_gallery *gallery, const GPtrArray *results);
void rb_picture_history(const struct rb_gallery *gallery, const GPtrArray *all_results);

/* The comparisons of one pair of sides, worst first. */
void rb_picture_ratios(const struct rb_gallery *gallery, const GPtrArray *comparisons);

/* A figure with its interval, which is the figure itself if there is none. */
struct rb_reading {
    double value, low, high;
};

struct rb_quantity {
    const char *name, *title, *axis;
    struct rb_reading (*read)(const struct rb_result_record *result); /* NaN if it has none. */
    const char *(*format)(double value);
    bool may_be_logarithmic;
};

extern const struct rb_quantity rb_throughput, rb_latency;

/* The least and most of some figures. */
struct rb_span {
    double least, most;
};

#define RB_EMPTY_SPAN ((struct rb_span){INFINITY, -INFINITY})

static inline void rb_widen(struct rb_span *span, double value) {
    if (isfinite(value))
        *span = (struct rb_span){fmin(span->least, value), fmax(span->most, value)};
}

/* Past this, the small figures of a linear axis cannot be told from zero. */
static inline bool rb_span_is_wide(struct rb_span span) {
    return span.least > 0 && span.most > 30 * span.least;
}

/* The results by case and thread count, less the groups in which none is `wanted`. */
GPtrArray *rb_rows_of(const GPtrArray *results, bool wanted(const struct rb_result_record *));

/* A struct rb_label for the first result of each group, not yet told apart. */
GArray *rb_labels_of(const GPtrArray *groups);

/* The last of the results from the implementation of `impl`, a timed one if any is; or NULL. */
const struct rb_result_record *rb_result_from(const GPtrArray *results,
                                              const struct rb_result_record *impl);

#endif
