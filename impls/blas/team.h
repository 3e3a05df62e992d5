/* How threads share a layer. OpenBLAS's own threading forks and joins in every product, which costs
 * more than it gains at small batch, so one team lives for the whole call instead. An even team
 * runs two directions side by side, in two subteams. Within a subteam each member owns a slice of
 * the units: its rows of every gate's weights, and the arithmetic that follows. In the time loop of
 * a narrow layer it owns a slice of the batch instead, and so waits for nobody. */
#ifndef BLAS_TEAM_H
#define BLAS_TEAM_H

#include "common/matrix.h"

#include <rnnbench.h>

enum { MOST_SUBTEAMS = 2, FLOATS_PER_CACHE_LINE = 16 };

struct member {
    size_t rank, team_size;
    size_t subteam, subteams;
};

/* As many of `threads` as the problem can keep busy. */
size_t team_size_for(const struct rb_problem *problem, size_t threads);

/* The most subteams that a team of up to this size forms. */
size_t team_most_subteams(const struct rb_problem *problem, size_t team_size);

typedef void team_work(const void *argument, const struct member *member);

/* Returns the size that the team had, which OpenMP may make smaller. */
size_t team_run(const struct rb_problem *problem, size_t team_size, team_work *work,
                const void *argument);

/* A member's part of `count` things that its subteam, or the whole team, divides. */
struct span subteam_share(const struct member *member, size_t count);
struct span team_share(const struct member *member, size_t count);

/* Whether the member's subteam divides the batch in the time loop, and its even part of some rows.
 */
bool subteam_divides_batch(const struct member *member, const struct rb_problem *problem);
struct span subteam_rows(const struct member *member, size_t rows);

/* Every member of every subteam must make the same series of these calls. */
void subteam_wait(const struct member *member);
void team_wait(const struct member *member);

#endif
