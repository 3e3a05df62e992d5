/* Fuzzes the reader of benchdnn batch files and logs. */
#include <string.h>

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Keeps --batch to the working folder, which holds the seeds. */
    if (memchr(data, '/', size) == NULL)
        fuzz_reader(rb_read_benchdnn, data, size);
    return 0;
}
