#include "analyze/commit_words.h"

#include "analyze/names.h"
#include "analyze/summary.h"
#include "base/text.h"
#include "base/units.h"

struct rb_ratio rb_time_against_anchor(const struct rb_commit_record *commit) {
    g_autoptr(GPtrArray) comparisons = rb_pointers_to(commit->against_anchor);
    return rb_summarize_some(NULL, comparisons).geomean;
}

const char *rb_change_against_anchor(const struct rb_commit_record *commit) {
    const double ratio = rb_time_against_anchor(commit).value;
    return ratio > 0 ? rb_intern(rb_format_change(ratio).text) : NULL;
}

static const char *cases_with(const struct rb_commit_record *commit, enum rb_verdict verdict) {
    size_t count = 0;
    for (size_t i = 0; i < rb_length(commit->against_anchor); i++)
        count += rb_comparison_at(commit->against_anchor, i)->verdict == verdict;
    return count > 0 ? rb_joined(rb_verdict_words(verdict), " in ", rb_counted(count, "case"))
                     : NULL;
}

const char *rb_commit_note(const struct rb_commit_record *commit) {
    const bool skipped = commit->mark == RB_MARK_SKIPPED || commit->mark == RB_MARK_SUSPECT;
    const char *note = commit->mark != RB_MARK_MEASURED ? rb_mark_names[commit->mark] : NULL;
    if (skipped)
        return rb_joined(note, ": ", commit->reason);
    note = rb_joined(note, " ", commit->estimated ? "by its estimate" : NULL);
    note = rb_joined(note, ", ", cases_with(commit, RB_VERDICT_WRONG));
    note = rb_joined(note, ", ", cases_with(commit, RB_VERDICT_MISSING));
    return rb_joined(note, ", ", cases_with(commit, RB_VERDICT_MORE_MEMORY));
}
