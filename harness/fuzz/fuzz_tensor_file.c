/* Fuzzes the parser of tensor files. */
#include "fuzz/fuzz.h"
#include "input/tensor_file.h"

static void copy_every_tensor(const rb_tensor_file *file, const struct rb_case *c) {
    g_autoptr(GArray) slots = rb_slots(&c->problem);
    for (size_t i = 0; i < slots->len; i++) {
        const struct rb_slot *slot = rb_slot_at(slots, i);
        if (rb_slot_is_output(slot))
            g_free(rb_tensor_file_expected(file, slot));
        else
            g_free(rb_tensor_file_input(file, slot));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    g_autoptr(rb_tensor_file) file = rb_tensor_file_parse(bytes, &error);
    fuzz_check_outcome(file != NULL, error);
    if (file != NULL) {
        const struct rb_case c = rb_tensor_file_case(file);
        fuzz_check_case(&c);
        copy_every_tensor(file, &c);
    }
    return 0;
}
