/* Limits on the size of input, past which it is refused at once. docs/cases.md lists them. */
#ifndef RB_MODEL_LIMITS_H
#define RB_MODEL_LIMITS_H

#include <stdint.h>

enum {
    RB_MAX_LAYERS = 1024,
    RB_MAX_SIZE = INT32_MAX, /* The largest size, so that a row's length fits an int32. */
    RB_MAX_THREADS = 1024,
    RB_MAX_CASES = 250000, /* Of one command, those left out or repeated included. */
    RB_MAX_LINE_BYTES = 1 << 20,
    RB_MAX_TEXT_BYTES = 16 << 20, /* Of a file; of a benchdnn file with all that it includes. */
    RB_MAX_CSV_COLUMNS = 16384,
    RB_MAX_INCLUDE_DEPTH = 32,
    RB_MAX_INCLUDES = 4096,
    RB_MAX_HEADER_BYTES = 8 << 20, /* Of a tensor file. */
};

/* The range of clip and cell_clip, unless they are 0. */
#define RB_LEAST_BOUND 1e-6
#define RB_MOST_BOUND 1e30

#define RB_LINE_TOO_LONG "the line is too long: the limit is %d bytes"

#endif
