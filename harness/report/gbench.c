/* Google Benchmark's JSON. Its readers match entries by name and convert no units, so each name
 * comes once, always in nanoseconds. */
#include "base/text.h"
#include "report/formats.h"
#include "report/sections.h"
#include "store/mapping.h"

static const char *entry_name(const rb_overview *overview, const struct rb_result_record *result,
                              const char *title) {
    return rb_printable(
        rb_joined(rb_intern_printf("%s/%s/threads:%u", result->impl, title, result->threads), "/",
                  rb_overview_machine(overview, result->run)));
}

static json_t *entry_json(const char *name, const struct rb_result_record *result) {
    json_t *entry =
        json_pack("{ss ss ss sI sI ss}", "name", name, "run_name", name, "run_type", "iteration",
                  "threads", (json_int_t)result->threads, "iterations",
                  (json_int_t)MAX(rb_length(result->time.samples_s), 1), "time_unit", "ns");
    /* CPU time is not measured, but compare.py needs the field. */
    json_object_set_new(entry, "real_time", json_real(1e9 * result->time.median_s));
    json_object_set_new(entry, "cpu_time", json_real(1e9 * result->time.median_s));
    json_object_set_new(entry, "gflops", json_real(result->gflops));
    json_object_set_new(entry, "items_per_second", json_real(result->tokens_per_s));
    json_object_set_new(entry, "cache_bytes", json_real((double)result->memory.cache_bytes));
    return entry;
}

static json_t *context_json(const rb_overview *overview) {
    json_t *context = json_pack("{si ss ss}", "json_schema_version", 1, "executable", "rnnbench",
                                "verdict", rb_headline(overview));
    json_object_set_new(context, "rests_on", json_string(overview->caveats));
    if (overview->runs->len > 0) {
        const struct rb_run_record *run = overview->runs->pdata[overview->runs->len - 1];
        json_object_set_new(context, "date", json_string(run->started));
        json_object_set_new(context, "host_name", json_string(run->machine.host));
        json_object_set_new(context, "num_cpus", json_integer(run->machine.cpus));
    }
    for (guint i = 0; i < overview->gaps->len; i++)
        json_object_set_new(context, rb_intern_printf("warning_%u", i + 1),
                            json_string(rb_printable(overview->gaps->pdata[i])));
    return context;
}

void rb_render_gbench(GString *out, const rb_overview *overview) {
    json_t *entries = json_array();
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < overview->results->len; i++) {
        const struct rb_result_record *result = overview->results->pdata[i];
        if (!rb_result_is_timed(result))
            continue;
        /* Entries are named by id, which outlives a change of label, or by title if cases share an
         * id. */
        const char *conditions = rb_result_conditions(result);
        const char *name =
            entry_name(overview, result, rb_joined(result->case_id, " ", conditions));
        if (g_hash_table_contains(names, name))
            name = entry_name(overview, result,
                              rb_joined(rb_result_title(result), " in ",
                                        result->name != NULL ? result->file : NULL));
        if (g_hash_table_add(names, (char *)name))
            json_array_append_new(entries, entry_json(name, result));
    }
    g_autoptr(json_t) report =
        json_pack("{so so}", "context", context_json(overview), "benchmarks", entries);
    g_autofree char *text = json_dumps(report, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    g_string_append_printf(out, "%s\n", text);
}
