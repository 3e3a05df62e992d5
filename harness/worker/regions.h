/* The process's own data, among which a plugin's packed copies of the weights lie. */
#ifndef RB_WORKER_REGIONS_H
#define RB_WORKER_REGIONS_H

#include <stdbool.h>
#include <stdint.h>

/* Visits each run of resident pages. False, with errno set, if they cannot be listed. */
bool rb_visit_own_data(void (*visit)(uintptr_t start, uintptr_t end));

#endif
