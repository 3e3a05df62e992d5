/* Where the records came from. */
#include <inttypes.h>

#include "base/groups.h"
#include "base/text.h"
#include "report/sections.h"

static const char *impl_list(const struct rb_run_record *run) {
    const char *list = NULL;
    for (size_t i = 0; i < rb_length(run->impls); i++)
        list = rb_joined(
            list, ", ",
            rb_impl_description(run, g_array_index(run->impls, struct rb_impl_record, i).label));
    return list;
}

static void describe_run(GArray *section, const char *name, const struct rb_run_record *run) {
    const char *commit = rb_commit_name(run);
    const char *const facts[] = {
        rb_joined(name, ": ", run->started),
        rb_machine_name(run),
        commit != NULL ? rb_intern_printf("commit %s", commit) : NULL,
        rb_intern_printf("seed %" PRIu64, run->seed),
        run->shard_count > 1 ? rb_intern_printf("shard %u/%u", run->shard_index, run->shard_count)
                             : NULL,
        impl_list(run),
    };
    const char *line = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        line = rb_joined(line, "; ", facts[i]);
    rb_add_block(section, RB_BLOCK_ITEM, RB_TONE_PLAIN, line);
    if (run->command != NULL)
        rb_add_block(section, RB_BLOCK_COMMAND, RB_TONE_PLAIN,
                     rb_shortened(rb_printable(run->command), 1000));
}

void rb_describe_runs(GArray *section, const rb_overview *overview, size_t most_in_full) {
    const size_t count = overview->runs->len, shown = MIN(count, most_in_full);
    if (count > 0)
        rb_add_block(section, RB_BLOCK_HEADING, RB_TONE_PLAIN,
                     count == 1       ? "Run"
                     : count == shown ? "Runs"
                                      : rb_intern_printf("The last %zu of %zu runs", shown, count));
    for (size_t i = count - shown; i < count; i++)
        describe_run(section, count > 1 ? rb_run_name(overview, overview->runs->pdata[i]) : NULL,
                     overview->runs->pdata[i]);
}
