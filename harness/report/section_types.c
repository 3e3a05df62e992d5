/* What each element type gains and costs against f32. */
#include "base/text.h"
#include "base/units.h"
#include "overview/accuracy.h"
#include "report/phrases.h"
#include "report/sections.h"

static const char *with_share(const char *bytes, double share) {
    return isnormal(share) ? rb_intern_printf("%s  %6s", bytes, rb_times_text(share)) : bytes;
}

static struct rb_row row_for(const struct rb_against_f32 *pair, const char *label) {
    const struct rb_result_record *result = pair->result, *f32 = pair->f32;
    const struct rb_memory_record *memory = &result->memory;
    return (struct rb_row){
        .cells = {*label != '\0' ? label : rb_result_title(f32), result->impl, pair->type,
                  rb_intern(rb_format_seconds(result->time.median_s).text),
                  rb_times_text(rb_speedup_over_f32(pair)),
                  with_share(rb_declared_text(memory),
                             rb_declared_or_nan(memory) / rb_declared_or_nan(&f32->memory)),
                  with_share(rb_measured_text(memory),
                             rb_measured_or_nan(memory) / rb_measured_or_nan(&f32->memory)),
                  rb_max_error_text(result->accuracy), rb_rms_error_text(result->accuracy),
                  result->impl != f32->impl ? f32->impl : NULL}};
}

void rb_describe_types(GArray *section, const struct rb_standings *standings, size_t most_rows) {
    g_autoptr(GArray) pairs = rb_against_f32(standings->overview, standings->results);
    if (pairs->len == 0)
        return;
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(struct rb_label));
    for (guint i = 0; i < pairs->len; i++)
        g_array_append_val(labels, g_array_index(pairs, struct rb_against_f32, i).label);
    const char *heading = rb_joined("Speed, cache memory and error against f32", " on ",
                                    rb_standings_machine(standings));
    rb_add_block(section, RB_BLOCK_HEADING, RB_TONE_PLAIN,
                 rb_joined(heading, ": ", rb_tell_apart(labels)));
    GArray *rows = rb_rows_new(
        (struct rb_row){.cells = {"case", "impl", "dtype", ">median", ">speed-up", ">declared",
                                  ">measured", ">max error", ">RMS error", "against the f32 of"}});
    for (guint i = 0; i < MIN(pairs->len, most_rows); i++) {
        const struct rb_row row = row_for(&g_array_index(pairs, struct rb_against_f32, i),
                                          g_array_index(labels, struct rb_label, i).text);
        g_array_append_val(rows, row);
    }
    rb_count_further_rows(rows, pairs->len);
    rb_add_table(section, rows);
}
