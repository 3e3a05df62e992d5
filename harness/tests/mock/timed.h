/* What the mock plugins that watch timed calls have in common. */
#ifndef RB_TESTS_MOCK_TIMED_H
#define RB_TESTS_MOCK_TIMED_H

#include <rnnbench.h>
#include <stdlib.h>

const struct rb_impl *naive_impl(void);

/* Only the workers that check are told how to wait. */
static inline bool is_timed_worker(void) {
    return getenv("OMP_WAIT_POLICY") == NULL;
}

#endif
