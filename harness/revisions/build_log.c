#include "revisions/build_log.h"

#include <stdio.h>

#include "base/text.h"

enum { LINES_SHOWN = 40, LONGEST_LINE = 500 };

/* As the C library, sh, make, gcc, clang and cargo word them. */
#define MACHINE_FAULTS                                                                             \
    "No space left on device|Disk quota exceeded|: Cannot allocate memory"                         \
    "|: out of memory allocating|^LLVM ERROR: out of memory"                                       \
    "|(^|[]:0-9] +)(Killed|Terminated)( signal terminated| {2}|$)"                                 \
    "|terminated with signal (9|15) |\\] Error (137|143)$|signal: (9|15), SIG"
/* A compiler quotes the source, which may hold any of those words. */
#define QUOTED_SOURCE "^ *[0-9]+ \\|"

static GStrv lines_of(const char *path) {
    g_autofree char *text = NULL;
    return g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? g_strchomp(text) : "", "\n",
                      -1);
}

static const char *shown(char *line) {
    return rb_shortened(rb_printable(g_strdelimit(line, "\t\r", ' ')), LONGEST_LINE);
}

void rb_show_end_of_log(const char *path) {
    g_auto(GStrv) lines = lines_of(path);
    const guint count = g_strv_length(lines);
    for (guint i = count - MIN(count, LINES_SHOWN); i < count; i++)
        fprintf(stderr, "  %s\n", shown(lines[i]));
}

const char *rb_machine_fault_in_log(const char *path) {
    g_autoptr(GRegex) fault = g_regex_new(MACHINE_FAULTS, G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = lines_of(path);
    for (char **line = lines; *line != NULL; line++)
        if (g_regex_match(fault, *line, 0, NULL) &&
            !g_regex_match_simple(QUOTED_SOURCE, *line, G_REGEX_RAW, 0))
            return shown(*line);
    return NULL;
}
