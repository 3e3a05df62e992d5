/* Fuzzes the reader of result files. */
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz/fuzz.h"
#include "store/results.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* The reader takes a path, and a file in memory has one. */
    const int file = memfd_create("results", 0);
    g_assert_true(file >= 0 && write(file, data, size) == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);

    g_autoptr(GError) error = NULL;
    g_autoptr(rb_results) results = rb_results_new();
    const bool accepted = rb_results_read(results, path, &error);
    fuzz_check_outcome(accepted, error);
    close(file);
    return 0;
}
