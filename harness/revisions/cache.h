/* The folders that builds are kept in. Any number of commands may use them at once, and any may be
 * killed at any time. harness/docs/repositories.md says where they are. */
#ifndef RB_REVISIONS_CACHE_H
#define RB_REVISIONS_CACHE_H

#include <glib.h>
#include <stdbool.h>

typedef struct rb_cache_entry {
    const char *folder; /* Interned. */
    int in_use;         /* While this is open, the entry is not removed. */
} rb_cache_entry;

/* Finds or creates the entry for that text, and removes the least recently used past the limit. */
rb_cache_entry *rb_cache_open(const char *key, GError **error);
void rb_cache_close(rb_cache_entry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_cache_entry, rb_cache_close)

/* Fills a new, empty folder. */
typedef bool rb_cache_filler(const char *tree, void *context, GError **error);

/* The entry's tree, interned. Unless an earlier `fill` has succeeded, calls it, or waits for the
 * command that is doing so. */
const char *rb_cache_fill(const rb_cache_entry *entry, rb_cache_filler *fill, void *context,
                          GError **error);

#endif
