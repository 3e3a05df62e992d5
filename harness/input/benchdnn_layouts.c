/* Maps benchdnn's memory tags and strides to values of the `layout` key. */
#include "input/benchdnn_layouts.h"

#include <string.h>

#define TIME_MAJOR "tnc abc any"
#define BATCH_FIRST "ntc bac"

/* SRC:WEIGHTS:DST. The layout of the weights is a plugin's own business. */
static void read_tag(struct rb_benchdnn_layouts *layouts, const char *tag) {
    g_auto(GStrv) parts = g_strsplit(tag, ":", 3);
    const bool complete = g_strv_length(parts) == 3;
    if (complete && rb_spells(TIME_MAJOR, parts[0]) && rb_spells(TIME_MAJOR, parts[2]))
        layouts->time_major = true;
    else if (complete && rb_spells(BATCH_FIRST, parts[0]) && rb_spells(BATCH_FIRST, parts[2]))
        layouts->batch_first = true;
    else
        layouts->other_tags = true;
}

void rb_benchdnn_layouts_read(struct rb_benchdnn_layouts *layouts, const char *name,
                              const char *list) {
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    if (strcmp(name, "--tag") == 0) {
        layouts->time_major = layouts->batch_first = layouts->other_tags = false;
        for (size_t i = 0; items[i] != NULL; i++)
            read_tag(layouts, items[i]);
    } else if (strcmp(name, "--trivial-strides") == 0) {
        layouts->dense = layouts->padded = false;
        for (size_t i = 0; items[i] != NULL; i++) {
            if (rb_spells(RB_YES_SPELLINGS, items[i]))
                layouts->dense = true;
            else
                layouts->padded = true;
        }
    }
}

static void add(rb_collector *collector, struct rb_case c, enum rb_layout layout) {
    c.problem.layout = layout;
    rb_collector_add(collector, &c);
}

void rb_benchdnn_layouts_add(rb_collector *collector, struct rb_benchdnn_layouts layouts,
                             struct rb_case c) {
    const bool time_major = layouts.time_major || !(layouts.batch_first || layouts.other_tags);
    const bool dense = layouts.dense || !layouts.padded;
    if (time_major && dense)
        add(collector, c, RB_TNC);
    if (layouts.batch_first && dense)
        add(collector, c, RB_NTC);
    if (time_major && layouts.padded)
        add(collector, c, RB_PADDED);
    if (layouts.batch_first && layouts.padded)
        rb_collector_leave_out(collector, "batch-first with gaps (--tag, --trivial-strides)");
    if (layouts.other_tags)
        rb_collector_leave_out(collector, "source and destination not both tnc or ntc (--tag)");
}
