#include "cli/flags.h"

#include "base/error.h"

GStrv rb_parse_flags(char **words, const char *usage, const GOptionEntry *const *tables,
                     GError **error) {
    g_auto(GStrv) rest = NULL;
    const GOptionEntry rest_table[] = {RB_LIST_FLAG(G_OPTION_REMAINING, &rest, NULL, NULL), {0}};
    g_autoptr(GOptionContext) context = g_option_context_new(usage);
    for (; *tables != NULL; tables++)
        g_option_context_add_main_entries(context, *tables, NULL);
    g_option_context_add_main_entries(context, rest_table, NULL);

    g_auto(GStrv) unparsed = g_strdupv(words);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &unparsed, &cause)) {
        (void)rb_bad_input(error, "%s; see 'rnnbench %s --help'", cause->message, words[0]);
        return NULL;
    }
    return rest != NULL ? g_steal_pointer(&rest) : g_new0(char *, 1);
}
