/* What the fuzz targets share: assertions on errors and cases, and a driver for text readers. */
#include "fuzz/fuzz.h"

#include "base/error.h"
#include "input/text.h"
#include "model/limits.h"

/* Large sweeps would take all the time. */
enum { CASES_PER_INPUT = 200 };

void fuzz_check_outcome(bool accepted, const GError *error) {
    g_assert(accepted == (error == NULL));
    g_assert(accepted || g_error_matches(error, RB_ERROR, RB_ERROR_INPUT));
    g_assert(accepted || g_utf8_validate(error->message, -1, NULL));
}

void fuzz_check_case(const struct rb_case *c) {
    g_assert(c->name == NULL || g_utf8_validate(c->name, -1, NULL));
    g_autofree char *id = rb_case_id(c);
    struct rb_case again;
    g_assert_true(rb_case_parse(id, &again, NULL));
    g_autofree char *id_again = rb_case_id(&again);
    g_assert_cmpstr(id, ==, id_again);
}

void fuzz_reader(rb_reader *reader, const uint8_t *data, size_t size) {
    g_autoptr(GError) error = NULL;
    g_autoptr(rb_collector) collector = rb_collector_new();
    collector->spent = RB_MAX_CASES - CASES_PER_INPUT;
    g_autofree char *text = rb_text_decode("input", (const char *)data, size, &error);
    const bool accepted = text != NULL && reader(collector, "input", text, &error);
    fuzz_check_outcome(accepted, error);
    rb_collector_end_source(collector, "input");
    for (size_t i = 0; i < collector->cases->len; i++)
        fuzz_check_case(&g_array_index(collector->cases, struct rb_case, i));
}
