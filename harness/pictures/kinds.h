/* The kinds of picture. Each function adds those that its records allow, possibly none. */
#ifndef RB_PICTURES_KINDS_H
#define RB_PICTURES_KINDS_H

#include "pictures/picture.h"
#include "verdict/timeline.h"

/* These take the results of one machine. */
void rb_picture_speeds(const struct rb_gallery *gallery, const GPtrArray *results);
void rb_picture_other_times(const struct rb_gallery *gallery, const GPtrArray *results);
void rb_picture_sweeps(const struct rb_gallery *gallery, const GPtrArray *results);
void rb_picture_memory(const struct rb_gallery *gallery, const GPtrArray *results);
void rb_picture_types(const struct rb_gallery *gallery, const GPtrArray *results);
void rb_picture_errors(const struct rb_gallery *gallery, const GPtrArray *results);
void rb_picture_activations(const struct rb_gallery *gallery, const GPtrArray *results);
void rb_picture_rooflines(const struct rb_gallery *gallery, const GPtrArray *results);
void rb_picture_roof_shares(const struct rb_gallery *gallery, const GPtrArray *results);
void rb_picture_profiles(const struct rb_gallery *gallery, const GPtrArray *results);
void rb_picture_trend(const struct rb_gallery *gallery, const GPtrArray *all_results);

/* The comparisons of one pair of sides, worst first. */
void rb_picture_ratios(const struct rb_gallery *gallery, const GPtrArray *comparisons);

void rb_picture_commits(const struct rb_gallery *gallery, const rb_timeline *timeline);

#endif
