/* benchdnn's words: options, which are lists that hold until they are replaced, and descriptors,
 * which expand to the product of those lists. */
#ifndef RB_INPUT_BENCHDNN_OPTIONS_H
#define RB_INPUT_BENCHDNN_OPTIONS_H

#include "input/benchdnn_layouts.h"
#include "input/benchdnn_problem.h"

/* Where a file's cases go, and how they differ from its problems. */
struct rb_benchdnn_file {
    rb_collector *collector;
    const char *path;
    uint64_t ignored; /* A bit for each such option. */
    bool has_training, has_attention, has_types;
    enum rb_benchdnn_fpmath fpmath;
};

/* {0} is the default of each. */
typedef struct rb_benchdnn_options {
    GArray *lists[RB_OPTION_COUNT]; /* uint32_t */
    struct rb_benchdnn_layouts layouts;
} rb_benchdnn_options;

void rb_benchdnn_options_reset(rb_benchdnn_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_benchdnn_options, rb_benchdnn_options_reset)

/* Reads any word but --batch=FILE. */
bool rb_benchdnn_read_word(struct rb_benchdnn_file *file, rb_benchdnn_options *options,
                           const char *word, GError **error);

/* Call this for each problem that has become a case. `values` has one for each option. */
void rb_benchdnn_mark_differences(struct rb_benchdnn_file *file, const uint32_t *values);
void rb_benchdnn_note_differences(const struct rb_benchdnn_file *file);

#endif
