#include "job/failures.h"

#include <signal.h>
#include <string.h>

/* Stored errors name the signal only in their messages. */
bool rb_error_is_kill(const struct rb_error_record *error) {
    static const int signals[] = {SIGKILL, SIGTERM, SIGINT,  SIGHUP, SIGQUIT,
                                  SIGPIPE, SIGUSR1, SIGUSR2, SIGXCPU};
    for (size_t i = 0; error->message != NULL && i < G_N_ELEMENTS(signals); i++)
        if (strstr(error->message, rb_intern_printf("died of signal %d ", signals[i])) != NULL)
            return true;
    return false;
}

bool rb_was_killed(const struct rb_result_record *result) {
    for (size_t i = 0; i < rb_length(result->errors); i++)
        if (!rb_error_is_kill(&g_array_index(result->errors, struct rb_error_record, i)))
            return false;
    return result->status == RB_CRASH && rb_length(result->errors) > 0;
}

bool rb_result_is_fatal(const struct rb_result_record *result) {
    return rb_outcome_is_wrong(result->status) && result->accepted == NULL;
}

bool rb_comparison_is_fatal(const struct rb_comparison_record *comparison) {
    return rb_verdict_is_red(comparison->verdict) && comparison->accepted == NULL;
}
