#include "pool/environment.h"

/* By prefix, since new variables keep coming. */
#define THREADING                                                                                  \
    "^(OMP_|GOMP_|KMP_|MKL_(DYNAMIC|DOMAIN_NUM)|BLIS_.*_NT=|(MKL|OPENBLAS|GOTO|BLIS|TBB)_NUM_"     \
    "THREADS)"
/* These decide whether a plugin works at all, or only have it tell more. */
#define KEPT "^[A-Z]*_(STACKSIZE|DISPLAY_|TOOL|DEBUG|DUPLICATE_LIB_OK|TARGET_|DEFAULT_DEVICE)"
#define PLACING "^(OMP_PROC_BIND|OMP_PLACES|GOMP_CPU_AFFINITY|KMP_AFFINITY|KMP_HW_SUBSET)="

static bool matches(const char *pattern, const char *variable) {
    return g_regex_match_simple(pattern, variable, G_REGEX_RAW, 0);
}

static GStrv inherited_environment(void) {
    static GStrv inherited;
    if (g_once_init_enter(&inherited)) {
        g_auto(GStrv) all = g_get_environ();
        g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
        for (char **variable = all; *variable != NULL; variable++)
            if (!matches(THREADING, *variable) || matches(KEPT, *variable))
                g_strv_builder_add(kept, *variable);
        g_once_init_leave(&inherited, g_strv_builder_end(kept));
    }
    return g_strdupv(inherited);
}

GStrv rb_worker_environment(uint32_t threads, bool passive, const GPtrArray *settings) {
    g_autofree char *count = g_strdup_printf("%u", threads);
    GStrv environment = g_environ_setenv(inherited_environment(), "OMP_NUM_THREADS", count, TRUE);
    if (passive)
        environment = g_environ_setenv(environment, "OMP_WAIT_POLICY", "passive", TRUE);
    /* LLVM's and Intel's OpenMP would take the main thread's one CPU for all that there are. */
    if (!rb_settings_place_threads(settings))
        environment = g_environ_setenv(environment, "KMP_AFFINITY", "disabled", TRUE);
    for (size_t i = 0; i < settings->len; i++) {
        g_auto(GStrv) setting = g_strsplit(settings->pdata[i], "=", 2);
        environment = g_environ_setenv(environment, setting[0], setting[1], TRUE);
    }
    return environment;
}

bool rb_settings_place_threads(const GPtrArray *settings) {
    for (size_t i = 0; i < settings->len; i++)
        if (matches(PLACING, settings->pdata[i]))
            return true;
    return false;
}
