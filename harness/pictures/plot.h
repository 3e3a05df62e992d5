#ifndef RB_PICTURES_PLOT_H
#define RB_PICTURES_PLOT_H

#include "store/results.h"

/* Draws every picture that the records allow into the folder, which it creates if there is any, and
 * lists the images on stdout. */
bool rb_plot(const rb_results *results, const char *folder, size_t *pictures_drawn, GError **error);

#endif
