/* Asks addr2line for the function and source line of each frame, and caches the answers. */
#include "host/backtrace.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

/* NULL where the file has no symbols, or binutils is not installed. */
static char *ask_addr2line(const char *file, const char *offset) {
    const char *words[] = {"addr2line", "-Cfips", "-e", file, offset, NULL};
    g_autofree char *answer = NULL;
    /* Other threads start workers meanwhile, and one that inherited the pipe would keep it open. */
    const GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL | G_SPAWN_CLOEXEC_PIPES;
    if (!g_spawn_sync(NULL, (char **)words, NULL, flags, NULL, NULL, &answer, NULL, NULL, NULL) ||
        *answer == '\0' || strstr(answer, "??") == answer)
        return NULL;
    g_autoptr(GRegex) clutter = g_regex_new(" at \\S*\\?\\S*| \\(discriminator \\d+\\)|\n$",
                                            G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    return g_regex_replace_literal(clutter, answer, -1, 0, "", 0, NULL);
}

static const char *describe_frame(const char *file, const char *symbol, uintptr_t offset) {
    g_autofree char *address = g_strdup_printf("0x%" PRIxPTR, offset);
    if (*file == '\0')
        return rb_intern_printf("generated code at %s", address);
    g_autofree char *name = g_path_get_basename(file);
    g_autofree char *source = ask_addr2line(file, address);
    /* Without a line, addr2line names the nearest exported function, however far away it is. */
    const bool has_line = source != NULL && strstr(source, " at ") != NULL;
    const char *function = has_line || (*symbol == '\0' && source != NULL) ? source : symbol;
    return rb_intern_printf("%s%s(%s+%s)", function, *function != '\0' ? " " : "", name, address);
}

/* Answers are cached, since one fault crashes hundreds of workers in the same place. */
static const char *frame_text(const struct rb_frame *frame) {
    static GMutex lock;
    static GHashTable *described;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (described == NULL)
        described = g_hash_table_new(NULL, NULL);
    const char *file = rb_intern_printf("%.*s", (int)sizeof frame->file, frame->file);
    const char *symbol = rb_intern_printf("%.*s", (int)sizeof frame->symbol, frame->symbol);
    void *key = (void *)rb_intern_printf("%s %" PRIxPTR, file, frame->offset);
    if (!g_hash_table_contains(described, key))
        g_hash_table_insert(described, key, (void *)describe_frame(file, symbol, frame->offset));
    return g_hash_table_lookup(described, key);
}

const char *rb_backtrace_text(const struct rb_crash *crash) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(crash->frame_count, RB_MOST_FRAMES); i++)
        g_string_append_printf(text, "%s#%zu %s", i > 0 ? "\n" : "", i,
                               frame_text(&crash->frames[i]));
    return text->len > 0 ? rb_intern(text->str) : NULL;
}
