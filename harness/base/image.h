/* A drawn picture, as pictures/ makes it and report/ embeds it. */
#ifndef RB_BASE_IMAGE_H
#define RB_BASE_IMAGE_H

#include <glib.h>
#include <stdbool.h>

struct rb_image {
    const char *title;
    bool continues; /* It is a further page of the one before. */
    GBytes *svg;
    GBytes *narrow_svg; /* The same laid out for a phone, or NULL. */
};

#endif
