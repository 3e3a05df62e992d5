/* The entry point of each command. Each gets its parsed command line. If it sets `error`, its exit
 * code is unused. */
#ifndef RB_CLI_COMMANDS_H
#define RB_CLI_COMMANDS_H

#include "cli/settings.h"
#include "store/summary.h"

enum rb_exit rb_command_run_or_check(rb_settings *settings, GError **error);
enum rb_exit rb_command_compare_or_gate(rb_settings *settings, GError **error);
enum rb_exit rb_command_report(rb_settings *settings, GError **error);
enum rb_exit rb_command_plot(rb_settings *settings, GError **error);
enum rb_exit rb_command_cases(rb_settings *settings, GError **error);
enum rb_exit rb_command_impls(rb_settings *settings, GError **error);
enum rb_exit rb_command_bisect(rb_settings *settings, GError **error);
enum rb_exit rb_command_history(rb_settings *settings, GError **error);
enum rb_exit rb_command_exec(rb_settings *settings, GError **error);
enum rb_exit rb_command_import(rb_settings *settings, GError **error);

/* Lists for --help: the keys and the suites; the checks and the metrics. Free them. */
char *rb_cases_help(void);
char *rb_comparing_help(void);

#endif
