/* What other systems ask of the build and of the reports: RHEL's GLib and lib64, and Jenkins. */
#include "tests/support.h"

SCRATCH_SUITE(portability);

#define MAKE "env -u MAKEFLAGS make -s -C \"$SOURCE\" BUILD=$PWD/build "

Test(portability, the_compiler_objects_to_what_is_newer_than_glib_2_68) {
    write_file("new.c", "#include <glib.h>\nvoid f(void) { g_strv_builder_addv(0, 0); }\n");
    expect_exit(0, shell(MAKE "--eval 'flags: ; @echo $(HARNESS_CFLAGS)' flags >flags"));
    expect_text(expect_exit(1, shell("cc -Werror -c $(cat flags) new.c")).err,
                "g_strv_builder_addv");
}

Test(portability, libraries_are_found_in_lib64) {
    expect_exit(0, shell("mkdir -p p/lib64 p/include && touch p/include/onnxruntime_c_api.h"));
    static const char *const plugins[] = {"onednn", "frameworks/onnxruntime"};
    for (size_t i = 0; i < G_N_ELEMENTS(plugins); i++)
        expect_exit(0, shell(MAKE "-n ONEDNN=1 ONEDNN_PREFIX=$PWD/p ONNXRUNTIME_PREFIX=$PWD/p "
                                  "$PWD/build/lib/rnnbench/%s.so | "
                                  "grep -F -- \"-L$PWD/p/lib64 -Xlinker -rpath=$PWD/p/lib64\"",
                             plugins[i]));
}

/* The attributes that Jenkins's junit-10.xsd allows each element that we write. */
static const char *const allowed_attributes[][2] = {
    {"testsuites", "name|time|tests|failures|errors"},
    {"testsuite", "name|time|tests|failures|errors|skipped|group|timestamp|hostname|id|package"},
    {"testcase", "name|time|classname|group"},
    {"failure", "type|message"},
    {"error", "type|message"},
    {"skipped", "type|message"},
    {"system-out", ""},
    {"properties", ""},
    {"property", "name|value"},
};

static void check_element(GMarkupParseContext *context G_GNUC_UNUSED, const char *element,
                          const char **names, const char **values G_GNUC_UNUSED,
                          void *unused G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
    const char *allowed = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(allowed_attributes); i++)
        if (g_str_equal(element, allowed_attributes[i][0]))
            allowed = rb_intern_printf("^(%s)$", allowed_attributes[i][1]);
    cr_assert_not_null(allowed, "<%s>", element);
    for (; *names != NULL; names++)
        cr_expect(g_regex_match_simple(allowed, *names, 0, 0), "<%s %s>", element, *names);
}

Test(portability, junit_has_only_what_jenkins_allows) {
    const char *xml =
        shell("rnnbench report $SOURCE/harness/tests/frozen/results-schema-1.jsonl --format junit")
            .out;
    const GMarkupParser parser = {.start_element = check_element};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, NULL, NULL);
    cr_expect(g_markup_parse_context_parse(context, xml, -1, NULL) &&
              g_markup_parse_context_end_parse(context, NULL));
    expect_text(xml, " skipped=\"1\">");
}
