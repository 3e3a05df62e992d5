/* What a user can set about checking. */
#ifndef RB_CHECK_SETTINGS_H
#define RB_CHECK_SETTINGS_H

#include "oracle/tolerance.h"

/* One bit for each entry of the table in checks.c. */
typedef uint32_t rb_check_set;

struct rb_check_settings {
    uint64_t seed;
    rb_check_set checks;
    bool insist; /* Run the checks on large cases too. */
    bool exhaustive;
    struct rb_tolerances tolerances;
    const char *repeated_flags;     /* The shell words that a reproducer needs; may be NULL. */
    const char *repeated_run_flags; /* Those that one of a timed call needs as well. */
    double timeout;                 /* For each hook; 0 scales it with the case. */
    const char *dump_folder;        /* May be NULL. */
};

/* Every check, the default tolerances and seed 1. */
struct rb_check_settings rb_default_check_settings(void);

/* "values,bounds" or "all". */
bool rb_check_set_parse(const char *text, rb_check_set *checks, GError **error);

/* A line for each check. Free it. */
char *rb_checks_help(void);

/* The set that holds `values` alone. */
enum { RB_VALUES_ONLY = 1 };

#endif
