#include "analyze/revision_names.h"

#include "base/text.h"

enum { LONGEST_SUBJECT = 72 };

const char *rb_revision_name(const struct rb_revision *revision) {
    if (revision->commit == NULL)
        return NULL;
    return rb_printable(rb_intern_printf("%.9s%s", revision->commit, revision->dirty ? "+" : ""));
}

const char *rb_revision_title(const struct rb_revision *revision) {
    if (revision->dirty)
        return rb_joined(rb_revision_name(revision), " ", "(the working tree)");
    const char *title = rb_joined(
        rb_revision_name(revision), " ",
        rb_intern_printf("\"%s\"", rb_shortened(rb_printable(revision->subject), LONGEST_SUBJECT)));
    return rb_joined(title, ", the merge base with ", rb_printable(revision->merge_base_with));
}

struct rb_revision rb_revision_of(const struct rb_run_record *run, const char *label) {
    for (size_t i = 0; run != NULL && i < rb_length(run->impls); i++) {
        const struct rb_impl_record *impl = &g_array_index(run->impls, struct rb_impl_record, i);
        if (g_strcmp0(impl->label, label) == 0)
            return impl->revision;
    }
    return (struct rb_revision){0};
}
