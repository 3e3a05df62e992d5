/* A row of the table of flags, and the types of value that a flag can take. */
#ifndef RB_CLI_FLAG_H
#define RB_CLI_FLAG_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum rb_verb {
    RB_VERB_RUN = 1 << 0,
    RB_VERB_CHECK = 1 << 1,
    RB_VERB_COMPARE = 1 << 2,
    RB_VERB_GATE = 1 << 3,
    RB_VERB_REPORT = 1 << 4,
    RB_VERB_PLOT = 1 << 5,
    RB_VERB_CASES = 1 << 6,
    RB_VERB_IMPLS = 1 << 7,
    RB_VERB_EXEC = 1 << 8,
    RB_VERB_IMPORT = 1 << 9,
    RB_VERB_BISECT = 1 << 10,
    RB_VERB_HISTORY = 1 << 11,
};

enum rb_flag_trait {
    /* It changes what a result means, so shards and --resume must agree on it. The field's bytes
     * go into the sweep's digest, and so must hold no pointer. */
    RB_FLAG_DEFINES_RESULTS = 1 << 0,
    RB_FLAG_REPRODUCES_CHECK = 1 << 1, /* Every reproducer repeats it. */
    RB_FLAG_REPRODUCES_RUN = 1 << 2,   /* The reproducer of a timed call repeats it. */
    RB_FLAG_ADDS_UP = 1 << 3,          /* Given twice, both count. Otherwise the last does. */
    RB_FLAG_LIVE_ONLY = 1 << 4,        /* Refused when result files are compared. */
    RB_FLAG_OUTPUT = 1 << 5,           /* Its text names a file or folder that gets written. */
};

struct rb_flag;

/* Reads `text` into the flag's field. The caller puts the flag's name before the error. */
typedef bool rb_flag_reader(const struct rb_flag *flag, const char *text, void *field,
                            GError **error);

struct rb_flag {
    const char *name;
    /* What --help calls the value; NULL for a switch. Completion goes by it: FILE, DIR, IMPL,
     * FORMAT, a|b, or the heading of a list in the help, as CHECK is of "Checks:". */
    const char *value;
    const char *help;
    unsigned verbs; /* enum rb_verb */
    /* These commands accept it, so that scripts can share flags, but do not list it. */
    unsigned ignored_by;
    rb_flag_reader *read;
    size_t offset, size; /* Of its field in struct rb_settings. */
    uint32_t most;       /* The largest count that it takes. */
    unsigned traits;     /* enum rb_flag_trait */
    /* Unless it is 0, the offset of a GStrv that takes the values of the form LABEL:VALUE. */
    size_t labelled_offset;
};

rb_flag_reader rb_read_switch;     /* bool */
rb_flag_reader rb_read_either;     /* bool: false and true, for a value such as "warm|cold" */
rb_flag_reader rb_read_text;       /* const char *, interned */
rb_flag_reader rb_read_texts;      /* GStrv, a text for each time that the flag is given */
rb_flag_reader rb_read_items;      /* GStrv, of texts with commas between them */
rb_flag_reader rb_read_count;      /* uint32_t, from 1 to `most` */
rb_flag_reader rb_read_counts;     /* GArray * of those, each once */
rb_flag_reader rb_read_seed;       /* uint64_t */
rb_flag_reader rb_read_seconds;    /* double */
rb_flag_reader rb_read_percent;    /* double, a fraction */
rb_flag_reader rb_read_growth;     /* struct rb_growth */
rb_flag_reader rb_read_shard;      /* struct rb_shard */
rb_flag_reader rb_read_checks;     /* rb_check_set */
rb_flag_reader rb_read_tolerances; /* struct rb_tolerances */
rb_flag_reader rb_read_metrics;    /* rb_metric_set */
rb_flag_reader rb_read_format;     /* enum rb_format */

#endif
