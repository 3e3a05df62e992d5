/* Splits cases into key=value words, and keeps the words that tell them apart. */
#include "wording/labels.h"

#include <string.h>

#include "base/groups.h"
#include "base/text.h"
#include "wording/names.h"

/* Where " key=" starts in the words after a leading space, or NULL. */
static const char *find_key(const char *words, const char *key) {
    return strstr(rb_intern_printf(" %s", words), rb_intern_printf(" %s=", key));
}

const char *rb_label_word(struct rb_label label, const char *key) {
    const char *found = find_key(label.words, key);
    const char *value = found != NULL ? strchr(found, '=') + 1 : NULL;
    return value != NULL ? rb_intern_taking(g_strndup(value, strcspn(value, " "))) : NULL;
}

double rb_label_value(struct rb_label label, const char *key) {
    const char *word = rb_label_word(label, key);
    return word != NULL ? (double)g_ascii_strtoull(word, NULL, 10) : 0;
}

struct rb_label rb_label_without(struct rb_label label, const char *key) {
    const char *found = find_key(label.words, key), *spaced = rb_intern_printf(" %s", label.words);
    if (found != NULL) {
        const char *rest =
            rb_intern_printf("%.*s%s", (int)(found - spaced), spaced, strchrnul(found + 1, ' '));
        label.words = rb_intern(rest + (*rest == ' '));
    }
    return label;
}

static struct rb_label case_label(const char *name, struct rb_identity identity,
                                  const char *conditions) {
    g_autofree char *file_name = identity.file != NULL ? g_path_get_basename(identity.file) : NULL;
    struct rb_label label = {
        .name = rb_intern(name != NULL ? name : file_name),
        .file = identity.file,
        .content = identity.file_digest != NULL ? identity.file_digest : identity.file,
        .words = rb_joined(rb_printable(identity.case_id), " ", conditions),
    };
    /* An input as wide as the state follows it through a sweep, and is no key of its own. */
    if (rb_label_value(label, "input") == rb_label_value(label, "hidden"))
        label = rb_label_without(label, "input");
    static const char *const sizes_of_one[] = {"layers", "batch"};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes_of_one); i++) {
        if (find_key(label.words, sizes_of_one[i]) == NULL)
            label.words = rb_intern_printf("%s %s=1", label.words, sizes_of_one[i]);
    }
    if (identity.threads > 0)
        label.words = rb_intern_printf("%s threads=%u", label.words, identity.threads);
    return label;
}

struct rb_label rb_result_label(const struct rb_result_record *result) {
    return case_label(result->name, rb_result_identity(result), rb_result_conditions(result));
}

struct rb_label rb_comparison_label(const struct rb_comparison_record *comparison) {
    return case_label(comparison->name, rb_comparison_identity(comparison),
                      rb_comparison_conditions(comparison));
}

const char *rb_label_key(struct rb_label label) {
    return rb_joined(rb_joined(label.name, "\n", label.content), "\n", label.words);
}

static GHashTable *count_words(const GPtrArray *labels) {
    GHashTable *counts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < labels->len; i++) {
        g_auto(GStrv) words = g_strsplit(((struct rb_label *)labels->pdata[i])->words, " ", -1);
        for (char **word = words; *word != NULL; word++) {
            char *key = (char *)rb_intern(*word);
            const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key));
            g_hash_table_insert(counts, key, GUINT_TO_POINTER(count + 1));
        }
    }
    return counts;
}

/* The label's words that all `total` labels have, or else those that some lack. */
static const char *pick_words(const struct rb_label *label, GHashTable *counts, guint total,
                              bool shared) {
    g_autoptr(GString) picked = g_string_new(NULL);
    g_auto(GStrv) words = g_strsplit(label->words, " ", -1);
    for (char **word = words; *word != NULL; word++) {
        const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, rb_intern(*word)));
        if ((count >= total) == shared)
            g_string_append_printf(picked, "%s%s", picked->len > 0 ? " " : "", *word);
    }
    return rb_intern(picked->str);
}

static const void *name_of(const void *label) {
    return rb_printable(((const struct rb_label *)label)->name);
}

static const void *file_of(const void *label) {
    return ((const struct rb_label *)label)->file;
}

const char *rb_tell_apart(GArray *labels) {
    g_autoptr(GPtrArray) all = rb_pointers_to(labels);
    g_autoptr(GPtrArray) namesakes = rb_group_by(all, name_of);
    for (guint i = 0; i < namesakes->len; i++) {
        /* A name is enough, unless cases share it. Cases without a name are told apart from all
         * others. */
        const GPtrArray *group = namesakes->pdata[i];
        const char *name = name_of(group->pdata[0]);
        const GPtrArray *rivals = *name != '\0' ? group : all;
        g_autoptr(GHashTable) counts = count_words(rivals);
        const bool by_path = rb_count_distinct(group, file_of) > 1;
        for (guint j = 0; j < group->len; j++) {
            struct rb_label *label = group->pdata[j];
            label->text =
                rb_joined(by_path && label->file != NULL ? rb_printable(label->file) : name, " ",
                          pick_words(label, counts, rivals->len, false));
            if (*label->text == '\0' && all->len > 1)
                label->text = "defaults";
        }
    }
    g_autoptr(GHashTable) counts = count_words(all);
    return pick_words(all->pdata[0], counts, all->len, true);
}
