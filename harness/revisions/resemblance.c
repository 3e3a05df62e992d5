/* Recognises other versions of a project's files: texts by their identifiers, compiled files by
 * their symbols, and Python packages by their modules or by pip's records. */
#include "revisions/resemblance.h"

#include <string.h>
#include <sys/stat.h>

#include "base/paths.h"
#include "base/text.h"
#include "base/words.h"
#include "host/code.h"
#include "host/elf_file.h"

/* Licences and keywords are alike in unrelated files, so neither counts. */
#define C_COMMENT "/\\*.*?\\*/|//[^\\n]*"
#define C_STRING "\"(?:[^\"\\\\\\n]|\\\\.)*+\""
#define PYTHON_COMMENT "\"\"\".*?\"\"\"|#[^\\n]*"
#define KEYWORD                                                                                    \
    "(?:if|ifn?def|el(?:se|if)|endif|define|include|pragma|once|for|while|return|void|int|char|"   \
    "float|double|const|static|inline|extern|struct|typedef|unsigned|size_t|__cplusplus|def|"      \
    "class|import|from|as|in|is|not|and|or|self|None|True|False)\\b"

/* A larger module counts as this much, so that one generated table cannot outweigh a package. */
enum { FULL_WEIGHT_BYTES = 4096 };

/* Empty if it cannot be read. Of a binary file, what comes before its first NUL. */
static char *content_of(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *content = NULL;
    return g_file_get_contents(path, &content, NULL, NULL) ? content : g_strdup("");
}

/* The set of what the pattern's first group matches in the file, outside comments. */
static GHashTable *matches_in(const char *path, const char *pattern) {
    GHashTable *names = g_hash_table_new(NULL, NULL);
    const char *comment = rb_is_source(path) || rb_is_template(path) ? C_COMMENT : PYTHON_COMMENT;
    g_autoptr(GRegex) regex = g_regex_new(rb_joined(comment, "|", pattern),
                                          G_REGEX_RAW | G_REGEX_DOTALL | G_REGEX_OPTIMIZE, 0, NULL);
    g_autofree char *text = content_of(path, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        if (g_match_info_get_match_count(match) > 1)
            g_hash_table_add(names, (char *)rb_intern_taking(g_match_info_fetch(match, 1)));
    return names;
}

static GHashTable *identifiers_in(const char *path) {
    return matches_in(path, "\\b(?!" KEYWORD ")([A-Za-z_]\\w+)");
}

/* The last name in a C++ symbol's qualified name, as "step" in _ZN3rnn4stepEPf. */
static const char *plain_name(const char *symbol) {
    if (!g_str_has_prefix(symbol, "_Z"))
        return symbol;
    const char *name = symbol, *rest = symbol + strspn(symbol, "_ZNKL");
    while (g_ascii_isdigit(*rest)) {
        char *start = NULL;
        const size_t length = g_ascii_strtoull(rest, &start, 10);
        name = rb_intern_taking(g_strndup(start, strnlen(start, length)));
        rest = symbol[2] == 'N' ? start + strlen(name) : "";
    }
    return name;
}

/* Less those that say nothing of whose code it is. */
static GHashTable *functions_of(const char *compiled) {
    GHashTable *names = rb_elf_exports(compiled);
    const char *const common[] = {"_init", "_fini", "_start", "main", "rnnbench_impl"};
    for (size_t i = 0; i < G_N_ELEMENTS(common); i++)
        g_hash_table_remove(names, rb_intern(common[i]));
    return names;
}

static guint count_shared(GHashTable *a, GHashTable *b) {
    guint shared = 0;
    g_autoptr(GList) names = g_hash_table_get_keys(a);
    for (const GList *name = names; name != NULL; name = name->next)
        shared += g_hash_table_contains(b, name->data) ? 1 : 0;
    return shared;
}

bool rb_are_versions(const char *a, const char *b) {
    const bool are_compiled = rb_is_compiled(a);
    g_autoptr(GHashTable) of_a = are_compiled ? functions_of(a) : identifiers_in(a);
    g_autoptr(GHashTable) of_b = are_compiled ? functions_of(b) : identifiers_in(b);
    const guint shared = count_shared(of_a, of_b);
    const guint size_a = g_hash_table_size(of_a), size_b = g_hash_table_size(of_b);
    /* A compiled file that gives nothing to go by may well be the same code. */
    if (are_compiled)
        return shared > 0 || size_a == 0 || size_b == 0;
    /* A settings file may hold only numbers. */
    if (size_a + size_b == 0)
        return !rb_is_module(a) && !rb_is_source(a) &&
               rb_code_digest(a, NULL) == rb_code_digest(b, NULL);
    /* On average, half of each one's identifiers are in the other. */
    return 4 * shared >= size_a + size_b;
}

/* A name with its parameters and the brace of its body. */
static GHashTable *functions_defined_in(const char *source) {
    return matches_in(source,
                      C_STRING "|\\b(?!" KEYWORD ")(\\w++)\\s*+(\\((?:[^;{}()]++|(?2))*+\\))"
                               "(?:\\s*+:[^;{}]*+|[\\w\\s]*+)\\{");
}

/* For each function's name, a GPtrArray of the sources that define it. */
static GHashTable *definitions_in(rb_tree *tree) {
    if (tree->definitions != NULL)
        return tree->definitions;
    tree->definitions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < tree->files->len; i++) {
        if (!rb_is_source(tree->files->pdata[i]) && !rb_is_template(tree->files->pdata[i]))
            continue;
        g_autoptr(GHashTable) defined = functions_defined_in(tree->files->pdata[i]);
        g_autoptr(GList) names = g_hash_table_get_keys(defined);
        for (const GList *name = names; name != NULL; name = name->next) {
            if (!g_hash_table_contains(tree->definitions, name->data))
                g_hash_table_insert(tree->definitions, name->data, g_ptr_array_new());
            g_ptr_array_add(g_hash_table_lookup(tree->definitions, name->data),
                            tree->files->pdata[i]);
        }
    }
    return tree->definitions;
}

/* Whether that source defines none of those functions. Then the compiled file's source just has the
 * same name. One that a build has passed over is suspect all the same. */
static bool is_source_of_another(const char *source, GHashTable *functions, const rb_tree *tree) {
    const bool is_passed_over = tree->built_us > 0 && !g_hash_table_contains(tree->reads, source);
    if (is_passed_over || g_hash_table_size(functions) == 0)
        return false;
    g_autoptr(GHashTable) defined = functions_defined_in(source);
    g_autoptr(GList) names = g_hash_table_get_keys(functions);
    for (const GList *name = names; name != NULL; name = name->next)
        if (g_hash_table_contains(defined, plain_name(name->data)))
            return false;
    return g_hash_table_size(defined) > 0;
}

/* Adds the tree's files that those include, and what these include in turn. */
static void add_included(GPtrArray *sources, const rb_tree *tree) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < sources->len; i++) {
        g_autoptr(GHashTable) included =
            matches_in(sources->pdata[i], "include\\s*[<\"]([^>\"\\n]+)");
        g_autoptr(GList) names = g_hash_table_get_keys(included);
        for (const GList *name = names; name != NULL; name = name->next)
            if (g_hash_table_add(seen, (char *)rb_name_of(name->data)))
                g_ptr_array_extend(sources, (GPtrArray *)rb_tree_files_named(tree, name->data),
                                   NULL, NULL);
    }
}

/* Cython writes k.c from k.pyx or k.py, and need not keep it. */
static void add_cython_sources(GPtrArray *sources, const char *compiled, const rb_tree *tree) {
    const char *stem = rb_stem_of(compiled);
    g_ptr_array_extend(sources, (GPtrArray *)rb_tree_files_named(tree, rb_joined(stem, "", ".pyx")),
                       NULL, NULL);
    const char *module = rb_intern_printf("%s/%s.py", rb_folder_of(compiled), stem);
    if (rb_path_under(tree->root, module) != NULL && rb_holds(module, NULL))
        g_ptr_array_add(sources, (char *)module);
}

/* By the names of its source files or, if `files` is NULL, of its functions. */
static GPtrArray *sources_by_names(GHashTable *files, GHashTable *functions, rb_tree *tree) {
    const bool by_functions = files == NULL;
    g_autoptr(GList) names = g_hash_table_get_keys(by_functions ? functions : files);
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    guint found = 0;
    for (const GList *name = names; name != NULL; name = name->next) {
        const GPtrArray *own =
            by_functions ? g_hash_table_lookup(definitions_in(tree), plain_name(name->data))
                         : rb_tree_files_named(tree, name->data);
        const guint before = sources->len;
        for (guint i = 0; own != NULL && i < own->len; i++)
            if (!rb_is_beside_the_product(rb_path_under(tree->root, own->pdata[i])) &&
                (by_functions || !is_source_of_another(own->pdata[i], functions, tree)))
                g_ptr_array_add(sources, own->pdata[i]);
        found += sources->len > before;
    }
    /* A large library shares a few names, such as gemm.c, with any project. */
    if (2 * found < g_list_length(names))
        g_ptr_array_set_size(sources, 0);
    return g_steal_pointer(&sources);
}

/* A symbol table names each source file, unless it is stripped or those were generated. A library
 * still names its exported functions. */
GPtrArray *rb_sources_of(const char *compiled, rb_tree *tree) {
    g_autoptr(GHashTable) files = rb_elf_sources(compiled);
    g_autoptr(GHashTable) functions = functions_of(compiled);
    GPtrArray *sources = sources_by_names(files, functions, tree);
    if (sources->len == 0)
        g_ptr_array_extend_and_steal(sources, sources_by_names(NULL, functions, tree));
    if (g_hash_table_contains(functions, rb_joined("PyInit_", "", rb_stem_of(compiled))))
        add_cython_sources(sources, compiled, tree);
    add_included(sources, tree);
    return sources;
}

const char *rb_file_with_rule_for(const char *library, const rb_tree *tree) {
    /* Python and conda bring libraries of every name. */
    if (strstr(library, "/lib/python") != NULL || strstr(library, "-packages/") != NULL ||
        rb_is_in_conda(library))
        return NULL;
    const char *stem = rb_stem_of(library);
    g_autofree char *name =
        g_regex_escape_string(stem + (g_str_has_prefix(stem, "lib") ? 3 : 0), -1);
    const char *rule = rb_intern_printf(
        "-o +(\\S*/)?(lib)?%s\\.(so|a)\\b|^(\\S*/)?(lib)?%s\\.(so|a)[.\\d]* *:.*\\.[co]|"
        "(add_|shared_|static_|\\b)library\\( *'?%s'?[ ,\\n](?![^)]*(IMPORTED|INTERFACE|ALIAS))",
        name, name, name);
    static const char *const build_files[] = {"Makefile", "makefile", "GNUmakefile",
                                              "CMakeLists.txt", "meson.build"};
    g_autoptr(GRegex) regex = g_regex_new(rule, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    for (size_t k = 0; k < G_N_ELEMENTS(build_files); k++) {
        const GPtrArray *paths = rb_tree_files_named(tree, build_files[k]);
        for (guint i = 0; i < paths->len; i++) {
            g_autofree char *text = content_of(paths->pdata[i], NULL);
            if (!rb_is_vendored(rb_path_under(tree->root, paths->pdata[i])) &&
                g_regex_match(regex, text, 0, NULL))
                return paths->pdata[i];
        }
    }
    return NULL;
}

const char *rb_package_of(const char *path) {
    while (path != rb_folder_of(path) && rb_holds(rb_folder_of(path), "__init__.py"))
        path = rb_folder_of(path);
    return path;
}

static bool has_version_of(const rb_tree *tree, const char *path) {
    const GPtrArray *namesakes = rb_tree_files_named(tree, path);
    for (guint i = 0; i < namesakes->len; i++)
        if (rb_are_versions(path, namesakes->pdata[i]))
            return true;
    return false;
}

static bool has_namesake_of(const rb_tree *tree, const char *path) {
    return rb_tree_files_named(tree, path)->len > 0;
}

static bool holds_for_most(const GPtrArray *modules, const rb_tree *tree,
                           bool (*holds)(const rb_tree *tree, const char *path)) {
    gint64 balance = 0;
    for (guint i = 0; i < modules->len; i++) {
        struct stat status;
        if (stat(modules->pdata[i], &status) == 0)
            balance +=
                MIN(status.st_size, FULL_WEIGHT_BYTES) * (holds(tree, modules->pdata[i]) ? 1 : -1);
    }
    return balance > 0;
}

/* The names come first, which spares reading a whole framework. */
bool rb_is_copy_of_package(const char *package, const rb_tree *tree) {
    g_autoptr(GPtrArray) modules = rb_files_in(package, rb_is_module);
    return holds_for_most(modules, tree, has_namesake_of) &&
           holds_for_most(modules, tree, has_version_of);
}

/* Whether the files that describe the project give it the name of that "NAME-VERSION". */
static bool is_named_by(const char *root, const char *distribution) {
    static const char *const descriptions[] = {"pyproject.toml", "setup.py", "setup.cfg"};
    g_autofree char *name = g_strndup(distribution, strcspn(distribution, "-"));
    g_autofree char *any_spelling = g_regex_escape_string(g_strdelimit(name, "_", '.'), -1);
    g_auto(GStrv) parts = g_strsplit(any_spelling, "\\.", -1);
    g_autofree char *pattern = g_strjoinv("[-_.]", parts);
    for (size_t i = 0; i < G_N_ELEMENTS(descriptions); i++) {
        g_autofree char *text = content_of(root, descriptions[i]);
        if (g_regex_match_simple(
                rb_intern_printf("(^|[(,])\\s*name *= *[\"']?%s(?![\\w.-])", pattern), text,
                G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE, 0))
            return true;
    }
    return false;
}

/* The folder that a direct_url.json names; NULL if it names none. */
static const char *folder_in(const char *direct_url) {
    const char *start = strstr(direct_url, "\"file://");
    g_autofree char *address =
        start != NULL ? g_strndup(start + 1, strcspn(start + 1, "\"")) : NULL;
    return address != NULL ? rb_intern_taking(g_filename_from_uri(address, NULL, NULL)) : NULL;
}

void rb_add_installed_files(GHashTable *paths, const char *packages, const char *root,
                            const char *checkout) {
    g_auto(GStrv) names = rb_stems_in(packages, RB_WORDS(".dist-info"), NULL);
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *folder = g_strdup_printf("%s/%s.dist-info", packages, *name);
        g_autofree char *source = content_of(folder, "direct_url.json");
        const char *from = folder_in(source);
        const bool is_from_checkout =
            from != NULL && (g_str_equal(from, checkout) || rb_path_under(checkout, from) != NULL);
        if (!is_from_checkout && !is_named_by(root, *name))
            continue;
        /* The modules of an editable install only point to the checkout. */
        const bool is_editable =
            g_regex_match_simple("\"editable\": *true", source, G_REGEX_RAW, 0);
        g_autofree char *record = content_of(folder, "RECORD");
        g_auto(GStrv) lines = g_strsplit(record, "\n", -1);
        for (char **line = lines; *line != NULL; line++) {
            const char *path =
                rb_intern_printf("%s/%.*s", packages, (int)strcspn(*line, ","), *line);
            if (rb_is_library(path) || (rb_is_module(path) && !is_editable))
                g_hash_table_insert(paths, (char *)path, (char *)from);
        }
    }
}
