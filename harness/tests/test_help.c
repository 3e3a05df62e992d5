/* What each command's --help shows. */
#include "tests/support.h"

SCRATCH_SUITE(help);

static GStrv command_names(void) {
    g_autofree char *names = g_strdup(shell("rnnbench --help | awk '/^  / { print $1 }'").out);
    return g_strsplit(g_strchomp(names), "\n", -1);
}

/* Flags are parsed in order, so a final --help is reached only if all before it are known. */
Test(help, every_command_has_an_example_that_parses) {
    g_auto(GStrv) names = command_names();
    cr_assert_geq(g_strv_length(names), 8);
    for (char **name = names; *name != NULL; name++) {
        const char *example =
            shell("rnnbench %s --help | sed -n '/^Example:$/{n;p}' | tr -d '\\n'", *name).out;
        cr_assert(g_str_has_prefix(example, rb_intern_printf("  rnnbench %s ", *name)), "%s",
                  *name);
        expect_no_text(example, "(null)");
        expect_exit(0, shell("%s --help", example));
        expect_exit(2, shell("%s --no-such-flag --help", example));
    }
}

Test(help, a_command_names_no_flag_that_it_does_not_take) {
    g_auto(GStrv) names = command_names();
    for (char **name = names; *name != NULL; name++) {
        const char *foreign =
            shell("rnnbench %s --help >help; grep -oP '^  \\K--[a-z-]+' help >own;"
                  "grep -oP -e '--[a-z][a-z-]+' help | grep -vxF -f own -e --help",
                  *name)
                .out;
        cr_expect_str_empty(foreign, "%s: %s", *name, foreign);
    }
}

Test(help, flags_are_grouped_and_the_common_ones_come_first) {
    const char *const first = "grep -m 1 -A 1 ' flags:$' | cut -c 1-8";
    cr_assert_str_eq(shell("rnnbench check --help | %s", first).out, "Common f\n  --impl\n");
    cr_assert_str_eq(shell("rnnbench gate --help | %s", first).out, "Common f\n  --base\n");
    expect_exit(0, shell("rnnbench gate -h | sed -n '/^Timing flags:/,/^$/p' | grep -e --budget"));
}
