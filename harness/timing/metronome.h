/* Has the kernel choose anew, twice in a millisecond, who gets a CPU. By itself it does so at its
 * ticks, 4 ms apart on most systems, in which a shared machine's speed has changed. */
#ifndef RB_TIMING_METRONOME_H
#define RB_TIMING_METRONOME_H

#include <glib.h>

typedef struct rb_metronome rb_metronome;

rb_metronome *rb_metronome_start(size_t cpu);
void rb_metronome_stop(rb_metronome *metronome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_metronome, rb_metronome_stop)

#endif
