/* The default tolerances, and the parser of --tolerance. */
#include "judge/tolerance.h"

#include <string.h>

#include "base/error.h"

/* The parameters' gradients share one name. NULL for what a plugin does not compute. */
static const char *group_of(enum rb_role role) {
    const struct rb_role_facts facts = rb_role_facts(role);
    if (facts.kind != RB_KIND_OUTPUT && facts.kind != RB_KIND_BACKWARD_OUTPUT)
        return NULL;
    return facts.axes == RB_AXES_FLAT ? "grad" : facts.name;
}

struct rb_tolerances rb_default_tolerances(void) {
    struct rb_tolerances tolerances = {0};
    for (size_t role = 0; role < G_N_ELEMENTS(tolerances.of_role); role++)
        tolerances.of_role[role] = RB_DEFAULT_TOLERANCE;
    return tolerances;
}

const struct rb_precision *rb_precision_under(const struct rb_tolerances *tolerances,
                                              const struct rb_problem *problem) {
    return rb_precision_declaring(rb_precision_of(problem->dtype, tolerances->math),
                                  rb_approximation_on(tolerances->declared, problem));
}

static bool parse_item(const char *item, struct rb_tolerances *tolerances, GError **error) {
    const char *equals = strchr(item, '=');
    g_autofree char *name = equals != NULL ? g_strndup(item, (size_t)(equals - item)) : NULL;
    char *end = NULL;
    const double value = g_ascii_strtod(equals != NULL ? equals + 1 : item, &end);
    if (*end != '\0' || !(value > 0 && value < 1))
        return rb_bad_input(error, "--tolerance %s: give a number above 0 and below 1", item);

    bool known = false;
    g_autoptr(GString) groups = g_string_new("grad");
    for (enum rb_role role = 0; role < (enum rb_role)RB_ROLE_COUNT; role++) {
        const char *group = group_of(role);
        if (group == NULL)
            continue;
        if (strcmp(group, "grad") != 0)
            g_string_append_printf(groups, ", %s", group);
        if (name == NULL || strcmp(name, group) == 0) {
            known = true;
            tolerances->of_role[role] = value;
        }
    }
    return known || rb_bad_input(error, "--tolerance %s: the tensors are %s", item, groups->str);
}

bool rb_tolerances_parse(const char *text, struct rb_tolerances *tolerances, GError **error) {
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    for (char **item = items; *item != NULL; item++)
        if (!parse_item(g_strstrip(*item), tolerances, error))
            return false;
    return true;
}
