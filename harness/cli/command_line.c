/* Parses flags with GLib from the table of flags, and spells them out again for reproducers. */
#include "cli/command_line.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "check/reproduce.h"
#include "verdict/metrics.h"

/* What GLib found for one flag. */
struct occurrences {
    gboolean switched_on;
    GStrv texts;
};

static void clear_occurrences(void *found) {
    g_strfreev(((struct occurrences *)found)->texts);
}

static bool takes(const rb_settings *settings, const struct rb_flag *flag) {
    return (flag->verbs & settings->verb) != 0;
}

/* Texts are taken as file names, which are bytes, so that they survive any locale. */
static void add_option(GOptionContext *context, const struct rb_flag *flag,
                       struct occurrences *found) {
    const bool is_switch = flag->value == NULL;
    const GOptionEntry entries[] = {
        {.long_name = flag->name,
         .arg = is_switch ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY,
         .arg_data = is_switch ? (void *)&found->switched_on : (void *)&found->texts},
        {0},
    };
    g_option_context_add_main_entries(context, entries, NULL);
}

static gboolean print_help(const char *name G_GNUC_UNUSED, const char *value G_GNUC_UNUSED,
                           void *help, GError **error G_GNUC_UNUSED) {
    puts(help);
    exit(EXIT_SUCCESS);
}

/* GLib's own help would list all the flags under one heading. */
static void add_help(GOptionContext *context, const char *help) {
    const GOptionEntry entries[] = {{.long_name = "help",
                                     .short_name = 'h',
                                     .flags = G_OPTION_FLAG_NO_ARG,
                                     .arg = G_OPTION_ARG_CALLBACK,
                                     .arg_data = G_GNUC_EXTENSION(void *) print_help},
                                    {0}};
    g_option_context_set_main_group(context, g_option_group_new("", "", "", (void *)help, NULL));
    g_option_context_add_main_entries(context, entries, NULL);
}

/* Gives struct occurrences for each row of the table. */
static GArray *split_words(rb_settings *settings, char *const *words, const char *help,
                           GError **error) {
    guint rows = 0;
    while (rb_flags[rows].name != NULL)
        rows++;
    g_autoptr(GArray) found = g_array_new(FALSE, TRUE, sizeof(struct occurrences));
    g_array_set_clear_func(found, clear_occurrences);
    g_array_set_size(found, rows);

    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    if (help != NULL)
        add_help(context, help);
    for (size_t i = 0; i < rows; i++)
        if ((rb_flags[i].verbs | rb_flags[i].ignored_by) & settings->verb)
            add_option(context, &rb_flags[i], &g_array_index(found, struct occurrences, i));
    const GOptionEntry rest[] = {{.long_name = G_OPTION_REMAINING,
                                  .arg = G_OPTION_ARG_FILENAME_ARRAY,
                                  .arg_data = &settings->arguments},
                                 {0}};
    g_option_context_add_main_entries(context, rest, NULL);

    g_auto(GStrv) unparsed = g_strdupv((char **)words);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &unparsed, &cause)) {
        (void)rb_bad_input(error, "%s; see 'rnnbench %s --help'", cause->message, words[0]);
        return NULL;
    }
    if (settings->arguments == NULL)
        settings->arguments = g_new0(char *, 1);
    return g_steal_pointer(&found);
}

static bool read_value(rb_settings *settings, const struct rb_flag *flag, const char *text,
                       GError **error) {
    const char *earlier = g_hash_table_lookup(settings->typed, flag->name);
    const char *typed = earlier != NULL && (flag->traits & RB_FLAG_ADDS_UP)
                            ? rb_intern_printf("%s,%s", earlier, text)
                            : rb_intern(text);
    g_hash_table_insert(settings->typed, (void *)flag->name, (void *)typed);

    g_autoptr(GError) cause = NULL;
    if (flag->read(flag, text, G_STRUCT_MEMBER_P(settings, flag->offset), &cause))
        return true;
    const char *name = rb_intern_printf("--%s", flag->name);
    if (g_str_has_prefix(cause->message, name))
        return rb_bad_input(error, "%s", cause->message);
    return rb_bad_input(error, "%s: %s", name, cause->message);
}

static bool read_flag(rb_settings *settings, const struct rb_flag *flag,
                      const struct occurrences *found, GError **error) {
    if (found->switched_on)
        return read_value(settings, flag, "", error);
    const char *last = NULL;
    for (char **text = found->texts; text != NULL && *text != NULL; text++) {
        if (flag->labelled_offset != 0 && strchr(*text, ':') != NULL)
            rb_read_texts(flag, *text, G_STRUCT_MEMBER_P(settings, flag->labelled_offset), NULL);
        else if (!(flag->traits & RB_FLAG_ADDS_UP))
            last = *text;
        else if (!read_value(settings, flag, *text, error))
            return false;
    }
    return last == NULL || read_value(settings, flag, last, error);
}

bool rb_parse_command_line(rb_settings *settings, char *const *words, const char *help,
                           GError **error) {
    g_autoptr(GArray) found = split_words(settings, words, help, error);
    if (found == NULL)
        return false;
    for (size_t i = 0; i < found->len; i++)
        if (!read_flag(settings, &rb_flags[i], &g_array_index(found, struct occurrences, i), error))
            return false;
    settings->job.verb = rb_intern(words[0]);
    settings->job.command = rb_command_text(words);
    return true;
}

static bool was_given_with(const rb_settings *settings, const struct rb_flag *flag,
                           enum rb_flag_trait trait) {
    return (flag->traits & trait) && takes(settings, flag) &&
           rb_flag_was_given(settings, flag->name);
}

const char *rb_repeated_flags(const rb_settings *settings, enum rb_flag_trait trait) {
    g_autoptr(GString) words = g_string_new(NULL);
    for (const struct rb_flag *flag = rb_flags; flag->name != NULL; flag++) {
        if (!was_given_with(settings, flag, trait))
            continue;
        rb_append_shell_word(words, rb_intern_printf("--%s", flag->name));
        if (flag->value != NULL)
            rb_append_shell_word(words, g_hash_table_lookup(settings->typed, flag->name));
    }
    return words->len > 0 ? rb_intern(words->str) : NULL;
}

const char *rb_given_flag_with(const rb_settings *settings, enum rb_flag_trait trait) {
    for (const struct rb_flag *flag = rb_flags; flag->name != NULL; flag++)
        if (was_given_with(settings, flag, trait))
            return flag->name;
    return NULL;
}

/* The bits of the metrics in a sweep's digest. Stored digests fix the order of the first six, which
 * is not that of the table. Each further metric has the bit of its row. */
static rb_metric_set as_stored(rb_metric_set metrics) {
    static const size_t stored_order[] = {RB_METRIC_TIME,   RB_METRIC_MEAN,  RB_METRIC_SETUP,
                                          RB_METRIC_MEMORY, RB_METRIC_WORST, RB_METRIC_ALLOCATIONS};
    rb_metric_set stored = metrics & ~(rb_metric_bit(G_N_ELEMENTS(stored_order)) - 1);
    for (size_t i = 0; i < G_N_ELEMENTS(stored_order); i++)
        stored |= metrics & rb_metric_bit(stored_order[i]) ? rb_metric_bit(i) : 0;
    return stored;
}

const char *rb_defining_values(const rb_settings *settings) {
    g_auto(rb_settings) defaults = rb_default_settings(settings->verb);
    const rb_metric_set metrics = as_stored(settings->job.gate.metrics);
    g_autoptr(GString) values = g_string_new(NULL);
    for (const struct rb_flag *flag = rb_flags; flag->name != NULL; flag++) {
        const guchar *value = (const guchar *)settings + flag->offset;
        if (!was_given_with(settings, flag, RB_FLAG_DEFINES_RESULTS) ||
            memcmp(value, G_STRUCT_MEMBER_P(&defaults, flag->offset), flag->size) == 0)
            continue;
        if (value == (const guchar *)&settings->job.gate.metrics)
            value = (const guchar *)&metrics;
        g_autofree char *bytes = g_base64_encode(value, flag->size);
        g_string_append_printf(values, "%s=%s\n", flag->name, bytes);
    }
    return rb_intern(values->str);
}
