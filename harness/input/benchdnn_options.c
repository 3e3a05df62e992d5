/* Keeps benchdnn's current options, and expands each descriptor into cases with them. */
#include "input/benchdnn_options.h"

#include <string.h>

#include "base/error.h"
#include "base/size.h"
#include "base/suggest.h"
#include "model/cells.h"

/* These choose how benchdnn runs a problem or lays it out, not what it computes. */
static const char *const ignored_options[] = {
    "--allow-enum-tags-only",
    "--allow-unimpl",
    "--attr-acc-mode",
    "--attr-deterministic",
    "--attr-scratchpad",
    "--canonical",
    "--check-ref-impl",
    "--cold-cache",
    "--cpu-isa-hints",
    "--ctx-exe",
    "--ctx-init",
    "--engine",
    "--execution-mode",
    "--fast-ref",
    "--fast-ref-gpu",
    "--fix-times-per-prb",
    "--flags",
    "--global-impl",
    "--global-skip-impl",
    "--impl",
    "--max-ms-per-prb",
    "--mem-check",
    "--memory-kind",
    "--mode",
    "--mode-modifier",
    "--num-streams",
    "--perf-template",
    "--repeats-per-prb",
    "--skip-impl",
    "--stream-kind",
    "--summary",
    "--tag",
    "--trivial-strides",
    "--verbose",
};
G_STATIC_ASSERT(G_N_ELEMENTS(ignored_options) <= 64);

void rb_benchdnn_options_reset(rb_benchdnn_options *options) {
    for (size_t i = 0; i < RB_OPTION_COUNT; i++)
        g_clear_pointer(&options->lists[i], g_array_unref);
    options->layouts = (struct rb_benchdnn_layouts){0};
}

static bool set_list(rb_benchdnn_options *options, enum rb_benchdnn_option option, const char *text,
                     GError **error) {
    g_clear_pointer(&options->lists[option], g_array_unref);
    if (*text == '\0')
        return true;
    options->lists[option] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    do {
        g_autofree char *item = g_strndup(text, strcspn(text, ","));
        uint32_t value = 0;
        if (!rb_benchdnn_value_parse(option, item, &value, error))
            return false;
        g_array_append_val(options->lists[option], value);
        text += strlen(item);
    } while (*text++ == ',');
    return true;
}

static bool refuse_option(const char *name, bool has_value, GError **error) {
    const char *known[3 + RB_OPTION_COUNT + G_N_ELEMENTS(ignored_options) + 1] = {
        "--batch", "--reset", "--rnn"};
    memcpy(known + 3, rb_benchdnn_option_names, sizeof rb_benchdnn_option_names);
    memcpy(known + 3 + RB_OPTION_COUNT, ignored_options, sizeof ignored_options);
    if (g_strv_contains(known, name))
        return rb_bad_input(error, "%s takes %s", name, has_value ? "no value" : "'=' and a value");
    return rb_bad_input(error, "unknown option '%s'%s", rb_excerpt(name).text,
                        rb_suggest(name, known).text);
}

static bool read_option(struct rb_benchdnn_file *file, rb_benchdnn_options *options,
                        const char *word, GError **error) {
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    const char *value = strchr(word, '=');
    for (enum rb_benchdnn_option i = 0; value != NULL && i < RB_OPTION_COUNT; i++)
        if (strcmp(name, rb_benchdnn_option_names[i]) == 0)
            return set_list(options, i, value + 1, error);
    for (size_t i = 0; i < G_N_ELEMENTS(ignored_options); i++) {
        if (strcmp(name, ignored_options[i]) == 0) {
            file->ignored |= UINT64_C(1) << i;
            rb_benchdnn_layouts_read(&options->layouts, name, value != NULL ? value + 1 : "");
            return true;
        }
    }
    return refuse_option(name, value != NULL, error);
}

static void pick_values(const rb_benchdnn_options *options, uint64_t position, uint32_t *values) {
    for (size_t i = RB_OPTION_COUNT; i-- > 0;) {
        const GArray *list = options->lists[i];
        values[i] = list != NULL ? g_array_index(list, uint32_t, position % list->len) : 0;
        position /= list != NULL ? list->len : 1;
    }
}

static bool expand_descriptor(struct rb_benchdnn_file *file, const rb_benchdnn_options *options,
                              const char *word, GError **error) {
    uint64_t count = 1;
    for (size_t i = 0; i < RB_OPTION_COUNT; i++)
        count = rb_size_product(count, options->lists[i] != NULL ? options->lists[i]->len : 1);
    struct rb_descriptor descriptor;
    if (!rb_descriptor_parse(word, &descriptor, error) ||
        !rb_collector_spend(file->collector, count, error))
        return false;
    for (uint64_t position = 0; position < count; position++) {
        uint32_t values[RB_OPTION_COUNT];
        pick_values(options, position, values);
        struct rb_case c;
        const char *reason = rb_benchdnn_case(descriptor, values, &c);
        if (reason != NULL) {
            rb_collector_leave_out(file->collector, reason);
            continue;
        }
        if (!rb_case_validate(&c, error))
            return false;
        /* Only cells with attention get a layout. For the others it would change the ids of stored
         * results. */
        if (rb_cell_traits(c.problem.mode)->attends) {
            rb_benchdnn_layouts_add(file->collector, options->layouts, c);
            file->has_attention = true;
        } else {
            rb_collector_add(file->collector, &c);
        }
        rb_benchdnn_mark_differences(file, values);
    }
    return true;
}

bool rb_benchdnn_read_word(struct rb_benchdnn_file *file, rb_benchdnn_options *options,
                           const char *word, GError **error) {
    if (strcmp(word, "--reset") == 0) {
        rb_benchdnn_options_reset(options);
        return true;
    }
    if (strcmp(word, "--rnn") == 0 || (g_str_has_prefix(word, "-v") && g_ascii_isdigit(word[2])))
        return true;
    return *word == '-' ? read_option(file, options, word, error)
                        : expand_descriptor(file, options, word, error);
}

void rb_benchdnn_mark_differences(struct rb_benchdnn_file *file, const uint32_t *values) {
    file->has_training |= values[RB_OPTION_PROP] != 0;
    file->has_types |= values[RB_OPTION_CFG] != RB_F32;
    if (values[RB_OPTION_FPMATH] != RB_FPMATH_STRICT)
        file->fpmath = values[RB_OPTION_FPMATH];
}

void rb_benchdnn_note_differences(const struct rb_benchdnn_file *file) {
    g_autoptr(GString) ignored = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(ignored_options); i++)
        if (file->ignored >> i & 1)
            g_string_append_printf(ignored, " %s", ignored_options[i]);
    if (ignored->len > 0)
        rb_collector_note(file->collector, "%s: ignored the options%s%s", file->path, ignored->str,
                          file->has_attention ? "; --tag and --trivial-strides apply to AUGRU only"
                                              : "");
    if (file->has_training)
        rb_collector_note(file->collector,
                          "%s: FWD_D and BWD_DW run as pass=train, which is forward and backward",
                          file->path);
    if (file->has_types)
        rb_collector_note(file->collector,
                          "%s: the input's type gives dtype, and the other tensors follow that",
                          file->path);
    if (file->fpmath != RB_FPMATH_STRICT)
        rb_collector_note(file->collector,
                          "%s: fpmath is no part of a case: turn it on in the implementation, and "
                          "judge that with --math LABEL:%s",
                          file->path, rb_benchdnn_fpmaths[MIN(file->fpmath, RB_FPMATH_BF16)]);
}
