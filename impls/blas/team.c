#include "blas/team.h"

#include <omp.h>

enum {
    /* OpenBLAS has a fixed number of packing buffers, sized for 64 threads in Debian's build. */
    MOST_MEMBERS = 64,
    /* Below these a member's products are too thin, or do not repay a barrier or its start. The
     * last two count multiply-adds. */
    LEAST_UNITS = 32,
    LEAST_STEP_WORK = 1 << 16,
    LEAST_CALL_WORK = 1 << 19,
    /* Members that divide the batch each read all recurrent weights, which pays up to here. */
    MOST_REPEATED_WEIGHTS = 1 << 16,
    LEAST_ROWS = 2,
};

static size_t at_most(size_t count, double limit) {
    if (limit < 1)
        return 1;
    return (double)count < limit ? count : (size_t)limit;
}

size_t team_size_for(const struct rb_problem *problem, size_t threads) {
    const size_t directions = rb_directions(problem);
    const double step_work = (double)problem->batch * (double)rb_gates(problem) *
                             (double)problem->hidden *
                             (double)(problem->input + rb_state_width(problem));
    const size_t per_subteam = at_most(at_most(MOST_MEMBERS, (double)problem->hidden / LEAST_UNITS),
                                       step_work / LEAST_STEP_WORK);
    const double layer_work = step_work * (double)(problem->seq * directions);
    const size_t useful =
        at_most(at_most(per_subteam * directions, MOST_MEMBERS), layer_work / LEAST_CALL_WORK);
    const size_t size = at_most(useful, (double)threads);
    /* An odd team is a single subteam. */
    return size % 2 == 1 && size > per_subteam ? size - 1 : size;
}

size_t team_most_subteams(const struct rb_problem *problem, size_t team_size) {
    return team_size > 1 ? rb_directions(problem) : 1;
}

size_t team_run(const struct rb_problem *problem, size_t team_size, team_work *work,
                const void *argument) {
    if (team_size == 1) {
        /* libgomp would allocate a team of one on every call. */
        work(argument, &(struct member){.team_size = 1, .subteams = 1});
        return 1;
    }
    size_t granted = 1;
#pragma omp parallel num_threads((int)team_size)
    {
        const size_t rank = (size_t)omp_get_thread_num(), size = (size_t)omp_get_num_threads();
        const size_t subteams = size % 2 == 0 ? rb_directions(problem) : 1;
        work(argument, &(struct member){rank, size, rank % subteams, subteams});
        if (rank == 0)
            granted = size;
    }
    return granted;
}

/* Shares start on cache lines, so that neighbours do not write to the same one. */
static size_t share_start(size_t index, size_t shares, size_t count) {
    const size_t lines = (count + FLOATS_PER_CACHE_LINE - 1) / FLOATS_PER_CACHE_LINE;
    const size_t start = (lines * index + shares - 1) / shares * FLOATS_PER_CACHE_LINE;
    return start < count ? start : count;
}

static struct span share(size_t index, size_t shares, size_t count) {
    const size_t first = share_start(index, shares, count);
    return (struct span){first, share_start(index + 1, shares, count) - first};
}

struct span subteam_share(const struct member *member, size_t count) {
    return share(member->rank / member->subteams, member->team_size / member->subteams, count);
}

struct span team_share(const struct member *member, size_t count) {
    return share(member->rank, member->team_size, count);
}

bool subteam_divides_batch(const struct member *member, const struct rb_problem *problem) {
    const size_t members = member->team_size / member->subteams;
    const size_t weights = rb_gates(problem) * problem->hidden * rb_state_width(problem);
    /* Ragged rows are unequal work, and all rows add to the peepholes' gradient. */
    if (members == 1 || problem->lengths || (problem->peephole && problem->pass == RB_TRAIN))
        return false;
    return weights <= MOST_REPEATED_WEIGHTS && problem->batch >= members * LEAST_ROWS;
}

struct span subteam_rows(const struct member *member, size_t rows) {
    const size_t index = member->rank / member->subteams,
                 members = member->team_size / member->subteams;
    const size_t first = rows * index / members;
    return (struct span){first, rows * (index + 1) / members - first};
}

void subteam_wait(const struct member *member) {
    if (member->team_size > member->subteams)
        team_wait(member);
}

void team_wait(const struct member *member) {
    if (member->team_size > 1) {
#pragma omp barrier
    }
}
