/* The ways in which a command can fail. A wrong kernel is a result, never a GError. */
#ifndef RB_BASE_ERROR_H
#define RB_BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

#define RB_ERROR (g_quark_from_static_string("rnnbench"))

enum rb_error_code {
    RB_ERROR_INPUT,      /* Bad usage or input. */
    RB_ERROR_SYSTEM,     /* The harness could not do its job; so is any error of another domain. */
    RB_ERROR_NO_VERDICT, /* The code that ran is not the code that was meant to be judged. */
};

/* Each sets the error and yields false, for `return rb_bad_input(error, ...)`. */
#define rb_bad_input(error, ...) (g_set_error(error, RB_ERROR, RB_ERROR_INPUT, __VA_ARGS__), false)
#define rb_system_failure(error, ...)                                                              \
    (g_set_error(error, RB_ERROR, RB_ERROR_SYSTEM, __VA_ARGS__), false)
#define rb_no_verdict(error, ...)                                                                  \
    (g_set_error(error, RB_ERROR, RB_ERROR_NO_VERDICT, "no verdict: " __VA_ARGS__), false)

#endif
