/* The dynamic loader's paths are changed here. Python's are only known within the interpreter,
 * where rnnbench_host/imports.py does the same. */
#include "pool/search_paths.h"

#include <stdlib.h>

#include "base/text.h"
#include "pool/code_digest.h"

/* The same place in the tree, if the entry lies in the checkout and the tree has it; or NULL. */
static const char *counterpart(const struct rb_origin *origin, const char *entry) {
    /* To the loader an empty entry is the working directory. The checkout's own folder need not
     * exist, as before its first build. */
    const char *real = rb_intern_taking(realpath(*entry != '\0' ? entry : ".", NULL));
    if (real == NULL)
        real = rb_intern_taking(g_canonicalize_filename(entry, NULL));
    const char *within = real == origin->checkout ? "" : rb_path_under(origin->checkout, real);
    const char *own = within != NULL ? rb_joined(origin->tree, "/", within) : NULL;
    return own != NULL && g_file_test(own, G_FILE_TEST_EXISTS) ? own : NULL;
}

/* With `keeps_originals` the checkout's entries stay behind the tree's. What only they have is then
 * still found, and is named as the reason why there is no verdict. */
static GStrv redirect(GStrv environment, const struct rb_origin *origin, const char *variable,
                      const char *separators, bool keeps_originals) {
    const char *value = g_environ_getenv(environment, variable);
    if (value == NULL)
        return environment;
    g_auto(GStrv) entries = g_strsplit_set(value, separators, -1);
    for (char **entry = entries; *entry != NULL; entry++) {
        const char *own = keeps_originals || **entry != '\0' ? counterpart(origin, *entry) : NULL;
        if (own == NULL)
            continue;
        g_autofree char *original = *entry;
        *entry = g_strjoin(":", own, keeps_originals ? original : NULL, NULL);
    }
    g_autofree char *redirected = g_strjoinv(":", entries);
    return g_environ_setenv(environment, variable, redirected, TRUE);
}

GStrv rb_search_own_tree(GStrv environment, const struct rb_origin *origin) {
    if (origin->tree == NULL)
        return environment;
    environment = redirect(environment, origin, "LD_LIBRARY_PATH", ":;", true);
    environment = redirect(environment, origin, "LD_PRELOAD", ": ", false);
    environment = g_environ_setenv(environment, "RNNBENCH_CHECKOUT", origin->checkout, TRUE);
    return g_environ_setenv(environment, "RNNBENCH_TREE", origin->tree, TRUE);
}
