/* What oneDNN and this plugin lack. What oneDNN accepts but gets wrong is in faults.h. */
#ifndef ONEDNN_SUPPORT_H
#define ONEDNN_SUPPORT_H

#include <rnnbench.h>

/* Why the problem is declined without asking oneDNN, or NULL. */
const char *reason_to_decline(const struct rb_problem *problem);

/* Why oneDNN has reported the problem as unimplemented. */
const char *reason_unimplemented(const struct rb_problem *problem);

#endif
