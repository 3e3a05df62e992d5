/* One reader for each text format. `text` comes from input/text.h; `path` is where it was found. */
#ifndef RB_INPUT_READERS_H
#define RB_INPUT_READERS_H

#include "input/collector.h"

typedef bool rb_reader(rb_collector *collector, const char *path, const char *text, GError **error);

rb_reader rb_read_case_lines;
rb_reader rb_read_csv;
rb_reader rb_read_benchdnn;

#endif
