/* A drawn picture, as pictures/ makes it and report/ embeds it. */
#ifndef RB_BASE_IMAGE_H
#define RB_BASE_IMAGE_H

#include <glib.h>

struct rb_image {
    const char *title;
    GBytes *svg;
    GBytes *phone_svg; /* The same laid out for a phone, or NULL. */
};

#endif
