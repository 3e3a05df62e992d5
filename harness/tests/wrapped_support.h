/* For tests of the plugin in mock/wrapped.c. */
#ifndef RB_TESTS_WRAPPED_SUPPORT_H
#define RB_TESTS_WRAPPED_SUPPORT_H

#include "tests/support.h"

/* A command that checks it as `w`. Its variables go before this. */
#define CHECK_WRAPPED "rnnbench check --impl w=$BUILT/tests/wrapped.so "

#endif
