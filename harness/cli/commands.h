/* Each command gets the words from its own name on. With `error` set, the result is unused. */
#ifndef RB_CLI_COMMANDS_H
#define RB_CLI_COMMANDS_H

#include "analyze/summary.h"

enum rb_exit rb_command_run(char **words, GError **error);
enum rb_exit rb_command_check(char **words, GError **error);
enum rb_exit rb_command_compare(char **words, GError **error);
enum rb_exit rb_command_gate(char **words, GError **error);
enum rb_exit rb_command_report(char **words, GError **error);
enum rb_exit rb_command_plot(char **words, GError **error);
enum rb_exit rb_command_cases(char **words, GError **error);
enum rb_exit rb_command_impls(char **words, GError **error);

#endif
