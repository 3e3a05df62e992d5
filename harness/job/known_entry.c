/* Parses one line of a --known file, and tests whether it describes a result. */
#include "job/known_entry.h"

#include <string.h>

#include "base/error.h"
#include "base/size.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/units.h"
#include "check/checks.h"
#include "job/job.h"

/* What a failure in a timed call is recorded under. */
#define TIMED "timed"

/* The words of a line. As in a case line, a label may hold a #, and spaces may follow a comma. */
static const char word_pattern[] = "#\\s*(?<comment>.*)"
                                   "|(?<star>\\*)(?=[\\s#]|$)"
                                   "|(?i:name)\\s*=\\s*[^\\s\"']\\S*"
                                   "|(?<key>[\\w-]+)\\s*=(?:\\s++(?![\\w-]+\\s*=))?+"
                                   "(?:(?<quote>[\"'])(?<quoted>.*?)\\k<quote>"
                                   "|(?![\"'])(?<list>(?:,\\s++(?![\\w-]+\\s*=|\\*)|[^\\s#])*+))"
                                   "|[^\\s#]+";

static bool is_check(const char *value, GError **error) {
    rb_check_set checks;
    return g_str_equal(value, TIMED) || rb_check_set_parse(value, &checks, error);
}

static bool is_status(const char *value, GError **error) {
    const char *const statuses[] = {rb_outcome_name(RB_FAIL), rb_outcome_name(RB_CRASH),
                                    rb_outcome_name(RB_TIMEOUT), NULL};
    return g_strv_contains(statuses, value) ||
           rb_bad_input(error, "status is fail, crash or timeout, not '%s'",
                        rb_excerpt(value).text);
}

static bool is_count(const char *value, GError **error) {
    return g_regex_match_simple("^[1-9][0-9]*$", value, 0, 0) ||
           rb_bad_input(error, "threads takes counts such as 1,2, not '%s'",
                        rb_excerpt(value).text);
}

static const struct own_key {
    const char *name;
    const char *preset;                                  /* NULL for any value. */
    bool (*is_valid)(const char *value, GError **error); /* NULL for the user's own text. */
} own_keys[RB_KNOWN_KEY_COUNT] = {
    [RB_KNOWN_IMPL] = {"impl"},
    [RB_KNOWN_THREADS] = {"threads", NULL, is_count},
    [RB_KNOWN_FILE] = {"file"},
    [RB_KNOWN_CHECK] = {"check", "values", is_check},
    [RB_KNOWN_STATUS] = {"status", "fail", is_status},
    [RB_KNOWN_TENSOR] = {"tensor"},
};

/* Finds a key in any letter case, singular or plural. RB_KNOWN_KEY_COUNT for any other word. */
static enum rb_known_key find_own_key(const char *word) {
    enum rb_known_key key = 0;
    while (key < RB_KNOWN_KEY_COUNT && g_ascii_strcasecmp(word, own_keys[key].name) != 0 &&
           g_ascii_strcasecmp(word, rb_intern_printf("%ss", own_keys[key].name)) != 0)
        key++;
    return key;
}

/* A group that took no part in the match is "". */
static const char *group(const GMatchInfo *word, const char *name) {
    const char *text = rb_intern_taking(g_match_info_fetch_named(word, name));
    return text != NULL ? text : "";
}

static bool set_own_key(struct rb_known_entry *entry, enum rb_known_key key, const GMatchInfo *word,
                        GError **error) {
    const struct own_key *own = &own_keys[key];
    if (entry->values[key] != NULL)
        return rb_bad_input(error, "%s is given twice; a list goes after one key, with commas",
                            own->name);
    /* A label or a path in quotes may hold a comma. */
    const char *quoted = group(word, "quoted");
    entry->values[key] = g_strsplit(*quoted != '\0' ? quoted : group(word, "list"), ",",
                                    *quoted != '\0' && own->is_valid == NULL ? 1 : -1);
    for (char **value = entry->values[key]; *value != NULL; value++) {
        if (*g_strstrip(*value) == '\0')
            return rb_bad_input(error, "%s has an empty value", own->name);
        if (own->is_valid == NULL)
            continue;
        for (char *letter = *value; *letter != '\0'; letter++)
            *letter = g_ascii_tolower(*letter);
        if (!own->is_valid(*value, error))
            return false;
    }
    return entry->values[key][0] != NULL || rb_bad_input(error, "%s has no value", own->name);
}

/* A metric's name as a key, or `slower` for the time. rb_metric_count for another word. */
static size_t find_metric(const char *word) {
    size_t id = 0;
    while (id < rb_metric_count && g_ascii_strcasecmp(word, rb_metrics[id].name) != 0)
        id++;
    return g_ascii_strcasecmp(word, "slower") == 0 ? RB_METRIC_TIME : id;
}

static bool set_growth(struct rb_known_entry *entry, size_t id, const GMatchInfo *word,
                       GError **error) {
    const char *size = rb_joined(group(word, "quoted"), "", group(word, "list"));
    size += *size == '+';
    struct rb_growth *growth = &entry->accepted_growth.of_metric[id];
    entry->is_regression = true;
    return id == RB_METRIC_MEMORY ? rb_growth_parse(size, growth, error)
                                  : rb_percent_parse(size, &growth->share, error);
}

/* Takes the words that are the entry's own, and leaves the others in `case_line`. */
static bool take_own_words(struct rb_known_entry *entry, const char *line, GString *case_line,
                           GError **error) {
    g_autoptr(GRegex) pattern = g_regex_new(word_pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) word = NULL;
    g_autoptr(GError) cause = NULL;
    for (g_regex_match_full(pattern, line, -1, 0, 0, &word, &cause); g_match_info_matches(word);
         g_match_info_next(word, &cause)) {
        g_autofree char *text = g_match_info_fetch(word, 0);
        const enum rb_known_key key = find_own_key(group(word, "key"));
        const size_t metric = find_metric(group(word, "key"));
        if (*text == '#')
            entry->title = rb_joined(entry->title, ": ", group(word, "comment"));
        else if (*group(word, "star") != '\0')
            entry->open = true;
        else if (key == RB_KNOWN_KEY_COUNT && metric == rb_metric_count)
            g_string_append_printf(case_line, "%s ", text);
        else if (metric < rb_metric_count ? !set_growth(entry, metric, word, error)
                                          : !set_own_key(entry, key, word, error))
            return false;
    }
    return cause == NULL || rb_bad_input(error, "%s", cause->message);
}

bool rb_known_entry_parse(struct rb_known_entry *entry, const char *place, const char *line,
                          GError **error) {
    entry->title = rb_intern(place);
    g_autoptr(GString) case_line = g_string_new(NULL);
    if (!take_own_words(entry, line, case_line, error) ||
        !rb_sweep_read(&entry->cases, case_line->str, error))
        return false;
    for (enum rb_known_key key = RB_KNOWN_CHECK; key < RB_KNOWN_KEY_COUNT; key++)
        if (entry->is_regression && entry->values[key] != NULL)
            return rb_bad_input(error, "a line accepts a failure or a regression, not both");
    for (enum rb_known_key key = 0; key < RB_KNOWN_KEY_COUNT; key++)
        if (entry->values[key] == NULL && own_keys[key].preset != NULL)
            entry->values[key] = g_strsplit(own_keys[key].preset, ",", -1);

    entry->open |= entry->values[RB_KNOWN_FILE] != NULL;
    g_autoptr(GError) cause = NULL;
    if (!entry->open && !rb_sweep_is_complete(&entry->cases, &cause))
        return rb_bad_input(error, "%s; a * on the line lets the keys left out have any value",
                            cause->message);
    return entry->open || rb_sweep_count(&entry->cases) < RB_TOO_LARGE ||
           rb_bad_input(error, "too many cases; leave keys out, and put a * on the line");
}

void rb_known_entry_clear(struct rb_known_entry *entry) {
    rb_sweep_clear(&entry->cases);
    for (enum rb_known_key key = 0; key < RB_KNOWN_KEY_COUNT; key++)
        g_strfreev(entry->values[key]);
}

static bool allows(const struct rb_known_entry *entry, enum rb_known_key key, const char *value) {
    const char *const *values = (const char *const *)entry->values[key];
    return values == NULL || (value != NULL && g_strv_contains(values, value));
}

static bool names_check(const struct rb_known_entry *entry, const char *check) {
    return allows(entry, RB_KNOWN_CHECK, "all") || allows(entry, RB_KNOWN_CHECK, check);
}

/* A tensor file has data of its own, so the line of a seeded case does not cover it. */
static bool has_file(const struct rb_known_entry *entry, const char *file) {
    char **names = entry->values[RB_KNOWN_FILE];
    if (names == NULL)
        return file == NULL || entry->open;
    for (; file != NULL && *names != NULL; names++)
        if (g_str_has_suffix(rb_intern_taking(g_canonicalize_filename(file, NULL)),
                             rb_intern_taking(g_canonicalize_filename(*names, "/"))))
            return true;
    return false;
}

/* Finds the case's place in the sweep, so that a large one need not be expanded. */
static bool has_case(const struct rb_known_entry *entry, const struct rb_case *c, const char *id) {
    uint64_t position = 0;
    for (enum rb_key_index key = 0; key < RB_KEY_COUNT; key++) {
        const GArray *values = entry->cases.values[key];
        if (values == NULL)
            continue;
        const guint index = key < RB_KEY_NAME ? rb_sweep_index(&entry->cases, key, c) : 0;
        if (index == values->len)
            return false;
        position = position * values->len + index;
    }
    if (entry->open)
        return true;
    const struct rb_case meant = rb_sweep_case(&entry->cases, position);
    return rb_intern_taking(rb_case_id(&meant)) == id;
}

/* A label stands for all its paths. */
static bool names_impl(const struct rb_known_entry *entry, const char *label) {
    const char *at = strrchr(label, '@');
    return allows(entry, RB_KNOWN_IMPL, label) ||
           (at != NULL &&
            allows(entry, RB_KNOWN_IMPL, rb_intern_printf("%.*s", (int)(at - label), label)));
}

bool rb_known_entry_concerns(const struct rb_known_entry *entry, const struct rb_case *c,
                             const struct rb_result_record *result) {
    return names_impl(entry, result->impl) &&
           allows(entry, RB_KNOWN_THREADS, rb_intern_printf("%u", result->threads)) &&
           has_file(entry, result->file) && has_case(entry, c, result->case_id);
}

/* A result has the status of its first error. */
bool rb_known_entry_describes(const struct rb_known_entry *entry,
                              const struct rb_result_record *result, size_t error_index) {
    const struct rb_error_record *error =
        &g_array_index(result->errors, struct rb_error_record, error_index);
    return !entry->is_regression && names_check(entry, error->check) &&
           allows(entry, RB_KNOWN_TENSOR, error->tensor) &&
           (error_index > 0 || allows(entry, RB_KNOWN_STATUS, rb_outcome_name(result->status))) &&
           !rb_error_is_kill(error);
}

bool rb_known_entry_was_tried(const struct rb_known_entry *entry,
                              const struct rb_result_record *result) {
    for (size_t i = 0; i < rb_length(result->checks); i++) {
        const struct rb_check_record *check =
            &g_array_index(result->checks, struct rb_check_record, i);
        if (check->verdict == RB_CHECK_PASS && names_check(entry, check->name))
            return true;
    }
    return rb_result_is_timed(result) && names_check(entry, TIMED);
}
