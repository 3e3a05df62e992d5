/* Where the time goes: the functions that two sides differ in, and each one's time by function. */
#include <string.h>

#include "base/groups.h"
#include "base/text.h"
#include "base/units.h"
#include "overview/roofs.h"
#include "report/phrases.h"
#include "report/sections.h"
#include "verdict/bisection.h"

enum { BRIEF_FUNCTIONS = 4, FULL_FUNCTIONS = 20, BRIEF_NAME = 70, FULL_NAME = 1000 };

/* How much of a section is wanted. */
struct extent {
    size_t functions, name_length, subjects;
};

static const char *seconds(double value) {
    return value > 0 ? rb_intern(rb_format_seconds(value).text) : "0";
}

/* "3.80 → 7.60 us", with the unit once if it is the same. */
static const char *before_and_after(const struct rb_function_change *change) {
    const char *before = seconds(change->baseline_s), *after = seconds(change->candidate_s);
    const char *unit = strchr(before, ' ');
    const bool is_shared = unit != NULL && g_str_has_suffix(after, unit);
    return rb_intern_printf(
        "%.*s → %s", (int)(is_shared ? (size_t)(unit - before) : strlen(before)), before, after);
}

static double growth_of(const struct rb_function_change *change) {
    return change->candidate_s - change->baseline_s;
}

static const struct rb_function_change *change_at(const struct rb_causes *causes, size_t index) {
    return &g_array_index(causes->functions, struct rb_function_change, index);
}

/* Whether it is among the `most` largest changes, up or down. */
static bool is_among_largest(const struct rb_causes *causes, size_t index, size_t most) {
    size_t larger = 0;
    for (size_t i = 0; i < causes->functions->len; i++)
        larger += fabs(growth_of(change_at(causes, i))) > fabs(growth_of(change_at(causes, index)));
    return larger < most;
}

static const struct rb_causes *causes_of(const struct rb_comparison_record *comparison,
                                         bool of_setup) {
    return of_setup ? &comparison->setup_causes : &comparison->causes;
}

static void add_change_rows(GArray *rows, const char *label, const struct rb_causes *causes,
                            double baseline_s, struct extent extent) {
    for (size_t i = 0; i < rb_length(causes->functions); i++) {
        const struct rb_function_change *change = change_at(causes, i);
        const double growth = growth_of(change);
        const struct rb_row row = {
            .cells = {label, rb_shortened(rb_printable(change->name), extent.name_length),
                      before_and_after(change),
                      rb_joined(growth > 0 ? "+" : "-", "", seconds(fabs(growth))),
                      rb_joined("±", "", seconds(change->error_s)),
                      baseline_s > 0 ? rb_intern_printf("%+.1f%%", 100 * growth / baseline_s)
                                     : NULL}};
        if (is_among_largest(causes, i, extent.functions))
            g_array_append_val(rows, row);
    }
}

static const char *why_no_changes(const struct rb_causes *causes) {
    return causes->obstacle != NULL ? rb_joined("not profiled", ": ", causes->obstacle)
                                    : "no function differs by more than the sampling error";
}

/* The labels are those of the table of comparisons, which has them all. */
static void describe_causes(GArray *section, const GPtrArray *comparisons, bool of_setup,
                            struct extent extent) {
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(struct rb_label));
    for (guint i = 0; i < comparisons->len; i++) {
        const struct rb_label label = rb_comparison_label(comparisons->pdata[i]);
        g_array_append_val(labels, label);
    }
    (void)rb_tell_apart(labels);
    g_autoptr(GArray) rows = rb_rows_new(
        (struct rb_row){.cells = {"case", "function", ">baseline → candidate", ">change", ">error",
                                  of_setup ? ">of the set-up" : ">of the call"}});
    g_autoptr(GPtrArray) remarks = g_ptr_array_new();
    size_t profiled = 0;
    for (guint i = 0; i < comparisons->len; i++) {
        const struct rb_comparison_record *comparison = comparisons->pdata[i];
        const struct rb_causes *causes = causes_of(comparison, of_setup);
        if ((causes->launches == 0 && causes->obstacle == NULL) || profiled++ >= extent.subjects)
            continue;
        const char *label = g_array_index(labels, struct rb_label, i).text;
        label = *label != '\0' ? label : rb_comparison_title(comparison);
        add_change_rows(rows, label, causes,
                        of_setup ? comparison->baseline.setup_s : comparison->baseline.median_s,
                        extent);
        if (rb_length(causes->functions) == 0)
            g_ptr_array_add(remarks, (void *)rb_joined(label, ": ", why_no_changes(causes)));
    }
    if (profiled == 0)
        return;
    if (profiled > extent.subjects)
        g_ptr_array_add(
            remarks,
            (void *)rb_joined("and", " ", rb_counted(profiled - extent.subjects, "more case")));
    rb_add_block(section, RB_BLOCK_HEADING, RB_TONE_PLAIN,
                 of_setup ? "Functions whose time in the set-up changed"
                          : "Functions whose time in a call changed");
    if (rows->len > 1)
        rb_add_table(section, g_steal_pointer(&rows));
    for (guint i = 0; i < remarks->len; i++)
        rb_add_block(section, RB_BLOCK_ITEM, RB_TONE_PLAIN, remarks->pdata[i]);
}

static void describe_pair(GArray *section, const GPtrArray *comparisons, struct extent extent) {
    describe_causes(section, comparisons, false, extent);
    describe_causes(section, comparisons, true, extent);
}

static void add_function_rows(GArray *rows, const char *label,
                              const struct rb_result_record *result, struct extent extent) {
    const GArray *functions = result->profile.functions;
    double total_s = 0;
    for (size_t i = 0; i < rb_length(functions); i++)
        total_s += g_array_index(functions, struct rb_time_spent, i).seconds;
    for (size_t i = 0; i < MIN(rb_length(functions), extent.functions); i++) {
        const struct rb_time_spent *function = &g_array_index(functions, struct rb_time_spent, i);
        const struct rb_row row = {
            .cells = {label, i == 0 ? result->impl : NULL, seconds(function->seconds),
                      rb_share_text(function->seconds / total_s),
                      rb_shortened(rb_printable(function->name), extent.name_length)}};
        g_array_append_val(rows, row);
    }
    if (result->profile.obstacle != NULL) {
        const struct rb_row row = {
            .cells = {
                label,
                result->impl, [4] = rb_joined("not profiled", ": ", result->profile.obstacle)}};
        g_array_append_val(rows, row);
    }
}

static bool has_profile(const struct rb_result_record *result) {
    return rb_length(result->profile.functions) > 0 || result->profile.obstacle != NULL;
}

static void describe_functions(GArray *section, const rb_overview *overview,
                               const GPtrArray *results, struct extent extent) {
    g_autoptr(GPtrArray) cases = rb_rows_of(results, has_profile);
    if (cases->len == 0)
        return;
    g_autoptr(GArray) labels = rb_labels_of(cases);
    (void)rb_tell_apart(labels);
    GArray *rows =
        rb_rows_new((struct rb_row){.cells = {"case", "impl", ">in a call", ">share", "function"}});
    for (guint i = 0; i < MIN(cases->len, extent.subjects); i++) {
        const GPtrArray *of_case = cases->pdata[i];
        const char *label = g_array_index(labels, struct rb_label, i).text;
        for (guint k = 0; k < of_case->len; k++)
            add_function_rows(rows, *label != '\0' ? label : rb_result_title(of_case->pdata[k]),
                              of_case->pdata[k], extent);
    }
    if (cases->len > extent.subjects)
        rb_count_further_rows(rows, rows->len - 1 + cases->len - extent.subjects);
    rb_add_block(section, RB_BLOCK_HEADING, RB_TONE_PLAIN,
                 rb_joined("Time by function", " on ",
                           rb_overview_machine(overview, rb_run_of(results->pdata[0]))));
    rb_add_table(section, rows);
}

void rb_describe_profiles(GArray *section, const rb_overview *overview, bool in_full,
                          size_t most_rows) {
    const struct extent extent = in_full ? (struct extent){FULL_FUNCTIONS, FULL_NAME, most_rows}
                                         : (struct extent){BRIEF_FUNCTIONS, BRIEF_NAME, most_rows};
    g_autoptr(GPtrArray) pairs = rb_group_by(overview->comparisons, rb_comparison_sides);
    for (guint i = 0; i < pairs->len; i++)
        describe_pair(section, pairs->pdata[i], extent);
    for (guint i = 0; i < overview->timelines->len; i++) {
        const rb_timeline *timeline = overview->timelines->pdata[i];
        const struct rb_commit_record *culprit =
            timeline->is_bisection ? rb_culprit_of(timeline).culprit : NULL;
        g_autoptr(GPtrArray) comparisons =
            rb_pointers_to(culprit != NULL ? culprit->against_earlier : NULL);
        if (comparisons->len > 0)
            describe_pair(section, comparisons, extent);
    }
    g_autoptr(GPtrArray) machines = rb_group_by(overview->results, rb_result_machine);
    for (guint i = 0; i < machines->len; i++)
        describe_functions(section, overview, machines->pdata[i], extent);
    rb_describe_counters(section, overview, in_full);
}

/* False if no function grew there. */
static bool name_cause(GArray *section, const GPtrArray *comparisons, bool of_setup) {
    for (guint i = 0; i < comparisons->len; i++) {
        const struct rb_comparison_record *comparison = comparisons->pdata[i];
        const struct rb_causes *causes = causes_of(comparison, of_setup);
        if (comparison->verdict != RB_VERDICT_SLOWER || rb_length(causes->functions) == 0 ||
            growth_of(change_at(causes, 0)) <= 0)
            continue;
        const char *name =
            comparison->name != NULL ? comparison->name : rb_comparison_title(comparison);
        rb_add_block(
            section, RB_BLOCK_LINE, RB_TONE_PLAIN,
            rb_intern_printf("Grew most: %s %s %s%s.",
                             rb_shortened(rb_printable(change_at(causes, 0)->name), BRIEF_NAME),
                             before_and_after(change_at(causes, 0)),
                             of_setup ? "in the set-up" : "a call",
                             comparisons->len > 1 ? rb_joined(", on", " ", name) : ""));
        return true;
    }
    return false;
}

void rb_describe_main_cause(GArray *section, const GPtrArray *comparisons) {
    if (!name_cause(section, comparisons, false))
        (void)name_cause(section, comparisons, true);
}
