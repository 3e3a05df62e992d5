/* A git repository in the scratch folder, "repo", whose commits set the scripted clock. */
#ifndef RB_TESTS_REPOSITORY_SUPPORT_H
#define RB_TESTS_REPOSITORY_SUPPORT_H

#include "tests/support.h"

#define REPOSITORY_SUITE(name)                                                                     \
    TestSuite(name, .init = enter_repository, .fini = leave_scratch, .timeout = TEST_SECONDS)

void enter_repository(void);

/* One commit for each word: a call's microseconds, "broken", "wrong", "fault=NAME" for one of
 * tests/faulty/, "unclaimed" for no GRU, or "-" for a README. The Nth has the subject "cN" and the
 * tag of that name. */
void commit(const char *words);

/* Each build adds a line to the file "builds". */
#define BUILD "echo >>$LOG; cc -shared -fPIC k.c -o k.so -ldl"
#define SCRIPTED_CLOCK                                                                             \
    " $(for side in k k-base; do echo --env $side:LD_PRELOAD=$INNER "                              \
    "--env $side:ASAN_OPTIONS=verify_asan_link_order=0; done)"
#define ONE_CASE " mode=gru input=5 hidden=4 seq=2"
#define FLAGS " --plugin k.so --checks values" ONE_CASE SCRIPTED_CLOCK
#define SET_UP                                                                                     \
    "export LOG=$PWD/builds INNER=$BUILT/tests/scripted.so FAULTY=$BUILT/tests/faulty.so; cd "     \
    "repo;"

/* Runs it in the repository, with BUILD and FLAGS. */
struct outcome rnnbench(const char *words);

/* The same, with shell commands before it, and before BUILD in each build. */
struct outcome rnnbench_after(const char *before, const char *before_build, const char *words);

/* Every file of the repository, .git included, with its size and time. */
const char *checkout(void);

#endif
