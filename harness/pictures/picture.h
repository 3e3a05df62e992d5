/* A picture before it is drawn: the settings and the data that a script of plots/ needs. Text from
 * the records goes into the data alone. */
#ifndef RB_PICTURES_PICTURE_H
#define RB_PICTURES_PICTURE_H

#include "overview/overview.h"
#include "wording/labels.h"

struct rb_picture {
    const char *name; /* The name of its files; never taken from the records. */
    const char *title;
    const char *script; /* "bars" stands for bars.gp. */
    bool has_rows;      /* The script continues rows.gp. */
    GString *settings, *data;
};

/* Where pictures of one machine's records are collected. */
struct rb_gallery {
    const rb_overview *overview;
    GPtrArray *pictures;
    GHashTable *slots;  /* Each implementation's place in the palette. */
    const char *suffix; /* Keeps the names of different machines' pictures apart. */
};

/* Rows or panels that are too many for one picture go on over several. */
struct rb_page {
    guint total, most;  /* In all, and on one page. */
    guint number;       /* From 1. */
    guint first, count; /* Of this page. */
};

/* Moves on to the next page, or the first; false after the last that is drawn. */
bool rb_turn_page(struct rb_page *page);

struct rb_heading {
    const char *name, *script, *title, *subtitle;
    const char *caption;
    const struct rb_page *page; /* NULL if there is only one. */
};

struct rb_picture *rb_add_picture(const struct rb_gallery *gallery, struct rb_heading heading);
void rb_picture_free(struct rb_picture *picture);

/* The machine, commits and versions behind the results, and what the overview lacks. */
const char *rb_caption(const rb_overview *overview, const GPtrArray *runs, const char *impls);
const char *rb_results_caption(const rb_overview *overview, const GPtrArray *results);

void rb_set_number(struct rb_picture *picture, const char *variable, double value);
/* Sets a variable of the script. Pass only the program's own words, never text from records. */
void rb_set_words(struct rb_picture *picture, const char *variable, const char *words);

/* Starts a block of the data file, which scripts find by its name. */
void rb_begin_block(struct rb_picture *picture, const char *name, const char *columns);

/* A line of `count` numbers, then `text` unless it is NULL. */
void rb_add_line(struct rb_picture *picture, const double *numbers, size_t count, const char *text);

#define RB_ADD_LINE(picture, text, ...)                                                            \
    rb_add_line(picture, (const double[]){__VA_ARGS__},                                            \
                sizeof((const double[]){__VA_ARGS__}) / sizeof(double), text)

/* One series of the "series" block. */
void rb_add_series(struct rb_picture *picture, const char *label, guint slot);

/* The "series" block, from one result of each implementation. */
void rb_add_impl_series(struct rb_picture *picture, const struct rb_gallery *gallery,
                        const GPtrArray *impls);

/* The series, from 1, of the result's implementation among those; 0 if it is not there. */
guint rb_series_of(const GPtrArray *impls, const struct rb_result_record *result);

/* The "rows" block and the settings of rows.gp. */
void rb_add_rows(struct rb_picture *picture, const GArray *labels, const struct rb_page *page,
                 bool spread);

/* Printable text in at most that many lines of about that many characters. */
const char *rb_wrapped(const char *text, size_t width, size_t lines);
size_t rb_count_lines(const char *text);

#endif
