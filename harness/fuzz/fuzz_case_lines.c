/* Fuzzes the reader of .cases files. */
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_reader(rb_read_case_lines, data, size);
    return 0;
}
