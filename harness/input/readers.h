/* One reader for each text format. `text` comes from input/text.h; `path` is where it was found. */
#ifndef RB_INPUT_READERS_H
#define RB_INPUT_READERS_H

#include "input/collector.h"

typedef bool rb_reader(rb_collector *collector, const char *path, const char *text, GError **error);

rb_reader rb_read_case_lines;
rb_reader rb_read_csv;
rb_reader rb_read_benchdnn;

/* Whether the first word outside comments is of that format. */
bool rb_starts_as_case_lines(const char *text);
bool rb_starts_as_benchdnn(const char *text);

bool rb_has_table_header(const char *text);

#endif
