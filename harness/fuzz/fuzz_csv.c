/* Fuzzes the reader of CSV tables. */
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_reader(rb_read_csv, data, size);
    return 0;
}
