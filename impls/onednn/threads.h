/* How many threads oneDNN uses. */
#ifndef ONEDNN_THREADS_H
#define ONEDNN_THREADS_H

#include <stdint.h>

/* Why this build of oneDNN cannot be timed on that many threads, or NULL. */
const char *threads_refusal(uint32_t wanted);

/* As many of them as OpenMP really gives. oneDNN divides its work by the number that it asks for,
 * and leaves out the shares of threads that do not come. */
uint32_t threads_granted(uint32_t wanted);

/* For oneDNN's calls from this thread. A primitive divides its work when it is created. */
void threads_use(uint32_t count);

#endif
