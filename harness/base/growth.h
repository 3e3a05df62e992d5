/* A limit on how much a size may grow, as in --memory-threshold. */
#ifndef RB_BASE_GROWTH_H
#define RB_BASE_GROWTH_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* How much a size may grow: by a share of itself, or by so many bytes. The other is 0. */
struct rb_growth {
    double share;
    uint64_t bytes;
};

/* "5%", "4096B", "64 KiB" or "1.5MB". A bare number is a percentage. */
bool rb_growth_parse(const char *text, struct rb_growth *growth, GError **error);

#endif
