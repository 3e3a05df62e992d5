/* Sorts items into groups, which keep the order of their first items. */
#ifndef RB_BASE_GROUPS_H
#define RB_BASE_GROUPS_H

#include <glib.h>

/* Gives an interned string, or any pointer that stands for a group. NULL leaves the item out. */
typedef const void *rb_group_key(const void *item);

/* A GPtrArray of GPtrArrays of the items; none is empty. */
GPtrArray *rb_group_by(const GPtrArray *items, rb_group_key *key_of);

/* The first item of each group. */
GPtrArray *rb_distinct(const GPtrArray *items, rb_group_key *key_of);

size_t rb_count_distinct(const GPtrArray *items, rb_group_key *key_of);

/* The distinct keys, which are strings, as a list with commas. Interned. */
const char *rb_list_distinct(const GPtrArray *items, rb_group_key *key_of);

/* The first item of the group at that index. */
static inline const void *rb_first_of(const GPtrArray *groups, guint index) {
    return ((const GPtrArray *)groups->pdata[index])->pdata[0];
}

#endif
