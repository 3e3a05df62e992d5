/* This process has the same libc and libm as its workers, so it asks its own. */
#include "revisions/shadowed_functions.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

#include "base/error.h"
#include "base/text.h"
#include "revisions/elf_file.h"

/* The worker stands in for these on purpose, to count memory and to place threads. */
#define STAND_INS                                                                                  \
    "^((m|c|re|p?v|aligned_)alloc|free|(posix_)?memalign|malloc_usable_size|m(re|un)?map(64)?|"    \
    "pthread_create|pthread_getaffinity_np|sched_getaffinity|dlclose)$"

static bool is_shadowed(const char *name) {
    void *libm = dlopen(LIBM_SO, RTLD_LAZY);
    if (libm == NULL)
        return false;
    /* The search goes on in libc, which libm needs. */
    const bool is_defined = dlsym(libm, name) != NULL;
    dlclose(libm);
    return is_defined && !g_regex_match_simple(STAND_INS, name, G_REGEX_RAW, 0);
}

static bool is_called(const char *name, const GPtrArray *libraries) {
    for (guint i = 0; i < libraries->len; i++) {
        g_autoptr(GHashTable) references = rb_elf_references(libraries->pdata[i]);
        if (g_hash_table_contains(references, name))
            return true;
    }
    return false;
}

bool rb_require_own_functions(const char *label, const GPtrArray *libraries, GError **error) {
    for (guint i = 0; i < libraries->len; i++) {
        g_autoptr(GHashTable) exports = rb_elf_exports(libraries->pdata[i]);
        g_autoptr(GList) names = g_hash_table_get_keys(exports);
        for (const GList *name = names; name != NULL; name = name->next)
            if (is_shadowed(name->data) && is_called(name->data, libraries))
                return rb_no_verdict(error,
                                     "%s would call the C library's %s in place of the one in %s; "
                                     "rename it, make it static, or link it into its caller with "
                                     "-Wl,-Bsymbolic",
                                     rb_printable(label), rb_printable(name->data),
                                     rb_printable(libraries->pdata[i]));
    }
    return true;
}
