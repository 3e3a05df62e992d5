/* A row for each record. Cells are taken from the record as it is stored. */
#include <csv.h>
#include <string.h>

#include "base/text.h"
#include "overview/roofs.h"
#include "report/formats.h"
#include "store/schema.h"
#include "verdict/metrics.h"
#include "verdict/timeline.h"
#include "wording/names.h"

/* A column shows a field of the record, or of the record's nested object `group`. */
static const struct column {
    const char *title, *group, *field;
} columns[] = {
#define TOP(field)                                                                                 \
    { field, NULL, field }
#define PART(group, field)                                                                         \
    { field, group, field }
#define PREFIXED(group, field)                                                                     \
    { group "_" field, group, field }
    TOP("type"),
    TOP("case"),
    TOP("name"),
    TOP("file"),
    TOP("impl"),
    TOP("threads"),
    TOP("status"),
    TOP("reason"),
    TOP("error_share"),
    PART("time", "median_s"),
    PART("time", "low_s"),
    PART("time", "high_s"),
    PART("time", "min_s"),
    PART("time", "p95_s"),
    PART("time", "forward_s"),
    PART("time", "backward_s"),
    PART("time", "plan_s"),
    PART("time", "weights_s"),
    PART("time", "first_call_s"),
    TOP("gflops"),
    TOP("tokens_per_s"),
    PART("memory", "cache_bytes"),
    PART("memory", "weights_bytes"),
    PART("memory", "scratch_bytes"),
    PART("memory", "workspace_bytes"),
    PART("memory", "measured_bytes"),
    PART("memory", "parameter_bytes"),
    PART("memory", "mxnet_cache_bytes"),
    TOP("kernel"),
    TOP("verdict"),
    {"ratio", "ratio", "value"},
    PREFIXED("ratio", "low"),
    PREFIXED("ratio", "high"),
    TOP("threshold"),
    PREFIXED("baseline", "impl"),
    PREFIXED("baseline", "median_s"),
    PREFIXED("baseline", "cache_bytes"),
    PREFIXED("candidate", "impl"),
    PREFIXED("candidate", "median_s"),
    PREFIXED("candidate", "cache_bytes"),
    TOP("machine"),
    TOP("git_commit"),
    TOP("started"),
    /* Scripts count columns, so new ones go last. */
    TOP("file_digest"),
    PART("time", "mean_s"),
    PART("time", "setup_s"),
    PART("time", "page_faults"),
    PART("time", "context_switches"),
    PART("time", "cpus_used"),
    TOP("excess_cpus"),
    TOP("cold"),
    TOP("instances"),
    TOP("warnings"),
    TOP("accepted"),
    TOP("red_metrics"),
    PREFIXED("baseline", "mean_s"),
    PREFIXED("baseline", "setup_s"),
    PREFIXED("candidate", "mean_s"),
    PREFIXED("candidate", "setup_s"),
    PART("accuracy", "max_error"),
    PART("accuracy", "rms_error"),
    TOP("baseline_commit"),
    TOP("candidate_commit"),
    TOP("rests_on"),
    PART("time", "worst_s"),
    PART("time", "long_calls"),
    PART("time", "allocations"),
    PREFIXED("baseline", "worst_s"),
    PREFIXED("candidate", "worst_s"),
    TOP("roof_share"),
    TOP("roof_bound"),
    PART("counters", "cycles"),
    PART("counters", "instructions"),
    PART("counters", "cache_misses"),
};

/* A spreadsheet runs a cell that starts like a formula, quoted or not; an apostrophe stops it. */
static void append_text(GString *out, const char *text) {
    const char *printable = rb_printable(text), *start = printable + strspn(printable, " ");
    const char *cell = *start != '\0' && strchr("=+-@", *start) != NULL
                           ? rb_intern_printf("'%s", printable)
                           : printable;
    const size_t at = out->len, size = csv_write(NULL, 0, cell, strlen(cell));
    g_string_set_size(out, at + size);
    csv_write(out->str + at, size, cell, strlen(cell));
}

/* A sheet has no line for the verdict, so its caveats are in every row. */
struct sheet {
    GString *out;
    const char *caveats;
};

/* Takes over the record. */
static void append_row(const struct sheet *sheet, const char *type, json_t *record) {
    GString *out = sheet->out;
    json_object_set_new(record, "type", json_string(type));
    json_object_set_new(record, "rests_on", json_string(sheet->caveats));
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        const json_t *part =
            columns[i].group != NULL ? json_object_get(record, columns[i].group) : record;
        const json_t *value = json_object_get(part, columns[i].field);
        if (json_is_string(value))
            append_text(out, json_string_value(value));
        else if (json_is_true(value))
            g_string_append_c(out, '1');
        else if (json_is_number(value))
            g_string_append_printf(out, "%.*g", json_is_real(value) ? 9 : 17,
                                   json_number_value(value));
        g_string_append_c(out, i + 1 < G_N_ELEMENTS(columns) ? ',' : '\n');
    }
    json_decref(record);
}

static json_t *record_json(const struct rb_mapping *mapping, const void *record) {
    const struct rb_run_record *run = rb_run_of(record);
    json_t *object = rb_to_json(mapping, record);
    json_object_set_new(object, "machine", json_string(rb_printable(rb_machine_name(run))));
    json_object_set_new(object, "git_commit", json_string(run->git_commit));
    json_object_set_new(object, "started", json_string(run->started));
    return object;
}

/* The sides of a bisection or a history are labelled by their commits. */
static void name_commit(json_t *object, const char *column,
                        const struct rb_comparison_record *comparison, const char *label) {
    const struct rb_revision revision = rb_revision_of(comparison->run, label);
    const char *commit = rb_anchor_of(comparison->run).commit != NULL
                             ? label
                             : rb_joined(revision.commit, "", revision.dirty ? "+" : NULL);
    if (commit != NULL && *commit != '\0')
        json_object_set_new(object, column, json_string(commit));
}

static void append_comparison(const struct sheet *sheet,
                              const struct rb_comparison_record *comparison) {
    json_t *object = record_json(&rb_comparison_mapping, comparison);
    json_object_set_new(object, "red_metrics", json_string(rb_red_metrics(comparison)));
    name_commit(object, "baseline_commit", comparison, comparison->baseline.impl);
    name_commit(object, "candidate_commit", comparison, comparison->candidate.impl);
    append_row(sheet, rb_comparison_mapping.type, object);
}

static void append_timeline(const struct sheet *sheet, const rb_timeline *timeline) {
    for (size_t i = 0; i < timeline->commits->len; i++) {
        const struct rb_commit_record *commit = rb_commit_at(timeline, i);
        for (size_t k = 0; k < rb_length(commit->against_anchor); k++) {
            struct rb_comparison_record comparison = *rb_comparison_at(commit->against_anchor, k);
            comparison.run = commit->run;
            append_comparison(sheet, &comparison);
        }
    }
}

static void append_result(const struct sheet *sheet, const struct rb_result_record *result) {
    json_t *object = record_json(&rb_result_mapping, result);
    const char *warnings = NULL;
    for (size_t i = 0; i < rb_length(result->warnings); i++)
        warnings = rb_joined(warnings, "; ",
                             rb_printable(g_array_index(result->warnings, const char *, i)));
    json_object_set_new(object, "warnings", json_string(warnings));
    const struct rb_own_roof roof = rb_own_roof(result);
    if (roof.bound != NULL)
        json_object_update_new(
            object, json_pack("{sfss}", "roof_share", roof.share, "roof_bound", roof.bound));
    /* A comparison has these at the top. */
    json_object_set(object, "cold", json_object_get(json_object_get(object, "time"), "cold"));
    json_object_set(object, "instances",
                    json_object_get(json_object_get(object, "time"), "instances"));
    append_row(sheet, rb_result_mapping.type, object);
}

void rb_render_csv(GString *out, const rb_overview *overview) {
    const struct sheet sheet = {out, overview->caveats};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        g_string_append_printf(out, "%s%c", columns[i].title,
                               i + 1 < G_N_ELEMENTS(columns) ? ',' : '\n');
    for (guint i = 0; i < overview->comparisons->len; i++)
        append_comparison(&sheet, overview->comparisons->pdata[i]);
    for (guint i = 0; i < overview->timelines->len; i++)
        append_timeline(&sheet, overview->timelines->pdata[i]);
    for (guint i = 0; i < overview->results->len; i++)
        append_result(&sheet, overview->results->pdata[i]);
    for (guint i = 0; i < overview->gaps->len; i++)
        append_row(&sheet, "warning",
                   json_pack("{ss}", "reason", rb_printable(overview->gaps->pdata[i])));
}
