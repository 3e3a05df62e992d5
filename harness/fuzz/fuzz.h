/* Each fuzz_NAME.c is a libFuzzer target. A crash, a leak or a broken promise aborts it. */
#ifndef RB_FUZZ_FUZZ_H
#define RB_FUZZ_FUZZ_H

#include "input/readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A refusal must be bad input, with a message that is valid text. */
void fuzz_check_outcome(bool accepted, const GError *error);

/* The case must be valid, and its id must name it. */
void fuzz_check_case(const struct rb_case *c);

void fuzz_reader(rb_reader *reader, const uint8_t *data, size_t size);

#endif
