#include <criterion/criterion.h>

#include "job/budget.h"
#include "tests/support.h"

TestSuite(budget, .timeout = TEST_SECONDS);

enum { MANY_LAUNCHES = 100 };

static void expect_allowed(const struct rb_budget *budget, bool is_suspect, double seconds) {
    cr_expect_not(rb_budget_is_spent(budget, is_suspect, MANY_LAUNCHES, seconds - 1), "%g",
                  seconds);
    cr_expect(rb_budget_is_spent(budget, is_suspect, MANY_LAUNCHES, seconds + 1), "%g", seconds);
}

Test(budget, a_lone_case_gets_longer_only_as_a_suspect_or_for_its_first_launches) {
    const struct rb_budget budget = rb_budget_for(&(rb_job){0}, 1);
    expect_allowed(&budget, false, 40);
    expect_allowed(&budget, true, 120);
    cr_expect_not(rb_budget_is_spent(&budget, false, 11, 1000));
}

Test(budget, cases_share_spare_time_until_it_is_used_up) {
    struct rb_budget budget = rb_budget_for(&(rb_job){0}, 12);
    rb_budget_charge(&budget, 3);
    expect_allowed(&budget, false, 120);
    rb_budget_charge(&budget, 120);
    expect_allowed(&budget, false, 70);
    rb_budget_charge(&budget, 120);
    expect_allowed(&budget, false, 40);
    expect_allowed(&budget, true, 120);
}

Test(budget, a_given_budget_is_never_stretched) {
    const struct rb_budget budget = rb_budget_for(&(rb_job){.timing.budget = 5}, 12);
    expect_allowed(&budget, false, 5);
    expect_allowed(&budget, true, 5);
}
