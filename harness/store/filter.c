/* Parses the key=value words of a filter, and matches records against them. */
#include "store/filter.h"

#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"

void rb_filter_clear(rb_filter *filter) {
    rb_sweep_clear(&filter->cases);
    g_strfreev(filter->names);
    g_strfreev(filter->impls);
    g_strfreev(filter->threads);
}

static bool read_patterns(GStrv *patterns, const char *word, GError **error) {
    const char *list = strchr(word, '=') + 1;
    if (*patterns != NULL || *list == '\0')
        return rb_bad_input(error, "'%s': give the key once, with commas between its values",
                            rb_excerpt(word).text);
    *patterns = g_strsplit(list, ",", -1);
    return true;
}

static bool read_case_words(rb_sweep *cases, const char *words, GError **error) {
    if (!rb_sweep_read(cases, words, error))
        return false;
    for (enum rb_key_index key = RB_KEY_NAME; key < RB_KEY_COUNT; key++) {
        if (cases->values[key] != NULL)
            return rb_bad_input(error,
                                "'%s' is no filter: use the keys of a case's id, or name=, impl= "
                                "or threads= as a word of its own",
                                rb_excerpt(words).text);
    }
    return true;
}

bool rb_filter_add(rb_filter *filter, const char *word, GError **error) {
    filter->words = rb_joined(filter->words, " ", rb_printable(word));
    if (!g_utf8_validate(word, -1, NULL))
        return rb_bad_input(error, "'%s' is not UTF-8 text", rb_excerpt(word).text);
    if (g_str_has_prefix(word, "name="))
        return read_patterns(&filter->names, word, error);
    if (g_str_has_prefix(word, "impl="))
        return read_patterns(&filter->impls, word, error);
    if (g_str_has_prefix(word, "threads="))
        return read_patterns(&filter->threads, word, error);
    return read_case_words(&filter->cases, word, error);
}

static bool allows(GStrv patterns, const char *text) {
    if (patterns == NULL || text == NULL)
        return patterns == NULL;
    for (char **pattern = patterns; *pattern != NULL; pattern++) {
        if (g_pattern_match_simple(*pattern, text))
            return true;
    }
    /* A name may hold commas of its own. */
    g_autofree char *whole = g_strjoinv(",", patterns);
    return g_pattern_match_simple(whole, text);
}

static bool keeps_case(const rb_filter *filter, const char *case_id, const char *name,
                       uint32_t threads) {
    if (!allows(filter->names, name) || !allows(filter->threads, rb_intern_printf("%u", threads)))
        return false;
    struct rb_case c;
    return rb_sweep_is_empty(&filter->cases) ||
           (rb_case_parse(case_id, &c, NULL) && rb_sweep_allows(&filter->cases, &c));
}

bool rb_filter_keeps_result(const rb_filter *filter, const struct rb_result_record *result) {
    return allows(filter->impls, result->impl) &&
           keeps_case(filter, result->case_id, result->name, result->threads);
}

bool rb_filter_keeps_comparison(const rb_filter *filter,
                                const struct rb_comparison_record *comparison) {
    return (allows(filter->impls, comparison->baseline.impl) ||
            allows(filter->impls, comparison->candidate.impl)) &&
           keeps_case(filter, comparison->case_id, comparison->name, comparison->threads);
}

static void filter_cases(const rb_filter *filter, GArray *comparisons) {
    for (size_t i = rb_length(comparisons); i-- > 0;)
        if (!rb_filter_keeps_comparison(filter, rb_comparison_at(comparisons, i)))
            g_array_remove_index(comparisons, (guint)i);
}

void rb_filter_histories(const rb_filter *filter, rb_results *results) {
    for (guint i = 0; i < results->commits->len; i++) {
        const struct rb_commit_record *commit =
            &g_array_index(results->commits, struct rb_commit_record, i);
        if (commit->mark == RB_MARK_MEASURED) {
            filter_cases(filter, commit->against_anchor);
            filter_cases(filter, commit->against_earlier);
        }
    }
}
