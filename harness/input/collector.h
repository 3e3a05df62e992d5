/* Gathers the cases that the readers find, and what the user should hear about them. */
#ifndef RB_INPUT_COLLECTOR_H
#define RB_INPUT_COLLECTOR_H

#include "model/sweep.h"

typedef struct rb_collector {
    GArray *cases;    /* struct rb_case */
    GHashTable *seen; /* Their ids and the digests of their files. */
    uint64_t spent;   /* Counts towards RB_MAX_CASES. */
    GArray *left_out; /* Counts by reason, in order of first appearance. */
    GString *notes;
    GPtrArray *files_read; /* Interned paths. */
} rb_collector;

rb_collector *rb_collector_new(void);
void rb_collector_free(rb_collector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_collector, rb_collector_free)

/* Fails once the command has asked for more than RB_MAX_CASES combinations. */
bool rb_collector_spend(rb_collector *collector, uint64_t combinations, GError **error);

/* Takes a valid case, unless it is there already. */
void rb_collector_add(rb_collector *collector, const struct rb_case *c);

/* Takes every combination that can exist. It is an error if none can. */
bool rb_collector_add_sweep(rb_collector *collector, const rb_sweep *sweep, GError **error);

/* The same for the cases made for positions 0 to count - 1. */
typedef struct rb_case rb_case_maker(const void *source, uint64_t position);
bool rb_collector_add_each(rb_collector *collector, uint64_t count, rb_case_maker *make_case,
                           const void *source, GError **error);

/* Counts a combination under a reason, which must outlive the collector. */
void rb_collector_leave_out(rb_collector *collector, const char *reason);

void rb_collector_reads_file(rb_collector *collector, const char *path);

void rb_collector_note(rb_collector *collector, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Turns what was left out since the last call into notes about `source`. */
void rb_collector_end_source(rb_collector *collector, const char *source);

#endif
