/* Carries out the harness's requests. */
#ifndef RB_WORKER_REQUESTS_H
#define RB_WORKER_REQUESTS_H

#include "worker/context.h"

/* Sends the reply, and says whether the harness is still there. */
bool rb_serve(struct rb_context contexts[RB_MOST_CONTEXTS], const struct rb_request *request);

#endif
