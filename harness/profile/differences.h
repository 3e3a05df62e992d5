/* Which functions two sides differ in, by more than sampling and chance explain. */
#ifndef RB_PROFILE_DIFFERENCES_H
#define RB_PROFILE_DIFFERENCES_H

#include "store/profile_records.h"

/* What the profile of one side found, launch by launch. */
typedef struct rb_tally {
    size_t launches;
    double sample_s;     /* What one sample adds to a function's mean over the launches. */
    GHashTable *seconds; /* For each interned name, its seconds per call in each launch. */
} rb_tally;

rb_tally rb_tally_new(size_t launches, double sample_s);
void rb_tally_clear(rb_tally *tally);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_tally, rb_tally_clear)

void rb_tally_add(rb_tally *tally, size_t launch, const char *name, double seconds);

/* A struct rb_time_spent for each name, with its mean over the launches; the longest first. */
GArray *rb_tally_means(const rb_tally *tally);

/* A struct rb_function_change for each such function, from the one that grew most. The launches of
 * the two sides pair up. */
GArray *rb_function_changes(const rb_tally *baseline, const rb_tally *candidate);

#endif
