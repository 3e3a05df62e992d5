/* The problems that some versions of oneDNN get wrong. README.md has a case for each.
 * With RNNBENCH_ONEDNN_UNGUARDED set none is reported, so that a fault can be reproduced, or seen
 * to be fixed. */
#ifndef ONEDNN_FAULTS_H
#define ONEDNN_FAULTS_H

#include <rnnbench.h>

/* Why the loaded library would get this problem wrong, or NULL. */
const char *known_fault(const struct rb_problem *problem);

/* Whether to run the two directions apart, and add them outside oneDNN. */
bool direction_sum_is_faulty(const struct rb_problem *problem);

/* Whether to keep the problem from the brgemm kernel, which plain weights do. */
bool brgemm_is_faulty(const struct rb_problem *problem);

#endif
