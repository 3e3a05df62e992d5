/* Groups the items of an array by a key, and lists or counts the distinct keys. */
#include "base/groups.h"

#include "base/text.h"

GPtrArray *rb_group_by(const GPtrArray *items, rb_group_key *key_of) {
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < items->len; i++) {
        const void *key = key_of(items->pdata[i]);
        if (key == NULL)
            continue;
        GPtrArray *group = g_hash_table_lookup(by_key, key);
        if (group == NULL) {
            group = g_ptr_array_new();
            g_ptr_array_add(groups, group);
            g_hash_table_insert(by_key, (void *)key, group);
        }
        g_ptr_array_add(group, items->pdata[i]);
    }
    return groups;
}

GPtrArray *rb_distinct(const GPtrArray *items, rb_group_key *key_of) {
    g_autoptr(GPtrArray) groups = rb_group_by(items, key_of);
    GPtrArray *firsts = g_ptr_array_sized_new(groups->len);
    for (guint i = 0; i < groups->len; i++)
        g_ptr_array_add(firsts, (void *)rb_first_of(groups, i));
    return firsts;
}

size_t rb_count_distinct(const GPtrArray *items, rb_group_key *key_of) {
    g_autoptr(GPtrArray) groups = rb_group_by(items, key_of);
    return groups->len;
}

const char *rb_list_distinct(const GPtrArray *items, rb_group_key *key_of) {
    g_autoptr(GPtrArray) firsts = rb_distinct(items, key_of);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < firsts->len; i++)
        g_string_append_printf(list, "%s%s", i > 0 ? ", " : "",
                               (const char *)key_of(firsts->pdata[i]));
    return rb_intern(list->str);
}
