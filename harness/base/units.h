/* Figures as people read and type them, and limits on their growth. */
#ifndef RB_BASE_UNITS_H
#define RB_BASE_UNITS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Figures as people read and type them. */

/* The text of a formatted figure lives as long as the returned value. */

struct rb_figure {
    char text[32];
};

/* The decimals that show three digits of a figure from 1 up. */
int rb_decimals_for(double value);

struct rb_figure rb_format_seconds(double seconds); /* 12.3 ms */
struct rb_figure rb_format_bytes(uint64_t bytes);   /* 4.25 MiB */
struct rb_figure rb_format_change(double ratio);    /* 1.052 is +5.2% */

/* "3%" or "3" is 0.03. For flags and case keys alike. */
bool rb_percent_parse(const char *text, double *fraction, GError **error);

/* A limit on how much a size may grow, as in --memory-threshold. */

/* How much a size may grow: by a share of itself, or by so many bytes. The other is 0. */
struct rb_growth {
    double share;
    uint64_t bytes;
};

/* "5%", "4096B", "64 KiB" or "1.5MB". A bare number is a percentage. */
bool rb_growth_parse(const char *text, struct rb_growth *growth, GError **error);

#endif
