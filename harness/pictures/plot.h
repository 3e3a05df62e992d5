/* Draws the pictures of an overview, for the plot command and for HTML reports. */
#ifndef RB_PICTURES_PLOT_H
#define RB_PICTURES_PLOT_H

#include "base/image.h"
#include "overview/overview.h"

/* Draws every picture that the records allow into the folder, which it creates if there is any, and
 * lists the images on stdout. */
bool rb_plot(const rb_overview *overview, const char *folder, size_t *pictures_drawn,
             GError **error);

/* A struct rb_image for every picture, the most telling first. It leaves no file behind. */
GArray *rb_draw_images(const rb_overview *overview, GError **error);

/* Only the pictures of profiles, and their folded stacks. */
bool rb_plot_profiles(const rb_overview *overview, const char *folder, GError **error);

#endif
