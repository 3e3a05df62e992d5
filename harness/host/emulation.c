/* Plugins on CPUs that this machine is not: under QEMU, or under any wrapper of the worker. */
#include "host/emulation.h"

#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/words.h"
#include "host/architectures.h"
#include "wire/protocol.h"

/* Pointer authentication would take most of the time. The length is in bytes. */
#define SVE(bytes) "max,pauth=off,sve-default-vector-length=" #bytes
/* Elements that an instruction is agnostic about become all ones, as a real CPU may make them. */
#define RVV(bits) "rv64,v=true,vext_spec=v1.0,rvv_ta_all_1s=true,rvv_ma_all_1s=true,vlen=" #bits

static const struct emulated_cpu {
    const char *name;
    enum rb_architecture_id architecture;
    const char *qemu_cpu;
} emulated_cpus[] = {
    {"nehalem", RB_X86_64, "Nehalem"},
    /* QEMU lacks these two features of the system, and would warn in every worker. */
    {"sandybridge", RB_X86_64, "SandyBridge,-x2apic,-tsc-deadline"},
    {"neon", RB_AARCH64, "cortex-a72"},
    {"sve128", RB_AARCH64, SVE(16)},
    {"sve256", RB_AARCH64, SVE(32)},
    {"sve512", RB_AARCH64, SVE(64)},
    {"rvv128", RB_RISCV64, RVV(128)},
    {"rvv256", RB_RISCV64, RVV(256)},
};

static const struct rb_architecture *architecture_of(const struct emulated_cpu *cpu) {
    return &rb_architectures[cpu->architecture];
}

/* Of every architecture if it is NULL. */
static const char *cpus_of(const struct rb_architecture *architecture, const char *separator) {
    const char *names = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(emulated_cpus); i++)
        if (architecture == NULL || architecture == architecture_of(&emulated_cpus[i]))
            names = rb_joined(names, separator, emulated_cpus[i].name);
    return names;
}

const char *rb_emulated_cpu_names(void) {
    return cpus_of(NULL, ", ");
}

static const struct emulated_cpu *find_cpu(const char *name, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(emulated_cpus); i++)
        if (g_ascii_strcasecmp(name, emulated_cpus[i].name) == 0)
            return &emulated_cpus[i];
    (void)rb_bad_input(error,
                       "--emulate: no CPU is called '%s'; there are %s, and --runner for any other",
                       rb_excerpt(name).text, rb_emulated_cpu_names());
    return NULL;
}

/* A label may hold a colon itself, so the longest that fits is meant. */
static struct rb_plugin *plugin_of(const GArray *plugins, const char *setting) {
    struct rb_plugin *meant = NULL;
    for (size_t i = 0; i < plugins->len; i++) {
        struct rb_plugin *plugin = rb_plugin_at(plugins, i);
        if (g_str_has_prefix(setting, rb_joined(plugin->label, "", ":")) &&
            (meant == NULL || strlen(plugin->label) > strlen(meant->label)))
            meant = plugin;
    }
    return meant;
}

bool rb_plugins_take_runners(GArray *plugins, char *const *runners, GError **error) {
    for (; runners != NULL && *runners != NULL; runners++) {
        struct rb_plugin *plugin = plugin_of(plugins, *runners);
        const char *command = plugin != NULL ? *runners + strlen(plugin->label) + 1 : "";
        if (plugin == NULL || !g_utf8_validate(command, -1, NULL) ||
            !g_shell_parse_argv(command, NULL, NULL, NULL))
            return rb_bad_input(error,
                                "--runner %s: expected LABEL:COMMAND with the label of an "
                                "implementation to check, such as '%s'",
                                rb_printable(*runners), rb_plugin_at(plugins, 0)->label);
        if (plugin->runner != NULL)
            return rb_bad_input(error,
                                "--runner: %s has two; name the plugin twice, with two labels",
                                plugin->label);
        plugin->runner = rb_intern(command);
    }
    return true;
}

static bool is_python(const struct rb_plugin *plugin) {
    return g_str_has_suffix(plugin->path, ".py");
}

static bool can_run(const struct emulated_cpu *cpu, const struct rb_plugin *plugin) {
    return !is_python(plugin) && plugin->runner == NULL &&
           architecture_of(cpu) ==
               (plugin->foreign != NULL ? plugin->foreign : rb_own_architecture());
}

static void add_on_cpu(GArray *plugins, const struct rb_plugin *plugin,
                       const struct emulated_cpu *cpu) {
    struct rb_plugin *copy = rb_plugins_add_copy(plugins, plugin);
    copy->label = rb_intern_printf("%s-on-%s", plugin->label, cpu->name);
    copy->cpu = rb_intern(cpu->name);
    copy->runner = rb_intern_printf("qemu-%s -cpu %s", architecture_of(cpu)->name, cpu->qemu_cpu);
}

/* The distinct CPUs of the list, each of which can run some plugin. */
static GPtrArray *find_cpus(char *const *names, const GArray *plugins, GError **error) {
    g_autoptr(GPtrArray) cpus = g_ptr_array_new();
    for (; names != NULL && *names != NULL; names++) {
        const struct emulated_cpu *cpu = find_cpu(*names, error);
        if (cpu == NULL)
            return NULL;
        bool is_used = false;
        for (size_t i = 0; i < plugins->len; i++)
            is_used |= can_run(cpu, rb_plugin_at(plugins, i));
        if (!is_used) {
            (void)rb_bad_input(error,
                               "--emulate %s needs a plugin that is compiled for %s, as by "
                               "%s-linux-gnu-gcc, and has no --runner; name it with --impl, or in "
                               "a gate with --cross-plugin",
                               cpu->name, architecture_of(cpu)->name, architecture_of(cpu)->name);
            return NULL;
        }
        if (!g_ptr_array_find(cpus, cpu, NULL))
            g_ptr_array_add(cpus, (void *)cpu);
    }
    return g_steal_pointer(&cpus);
}

GArray *rb_plugins_on_cpus(const GArray *plugins, char *const *names, GError **error) {
    for (size_t i = 0; i < plugins->len; i++) {
        struct rb_plugin *plugin = rb_plugin_at(plugins, i);
        if (!rb_read_architecture(plugin->path, &plugin->foreign, error))
            return NULL;
    }
    g_autoptr(GPtrArray) cpus = find_cpus(names, plugins, error);
    if (cpus == NULL)
        return NULL;
    GArray *copies = rb_plugins_new();
    for (size_t i = 0; i < plugins->len; i++) {
        const struct rb_plugin *plugin = rb_plugin_at(plugins, i);
        const guint before = copies->len;
        for (guint k = 0; k < cpus->len; k++)
            if (can_run(cpus->pdata[k], plugin))
                add_on_cpu(copies, plugin, cpus->pdata[k]);
        if (copies->len == before)
            rb_plugins_add_copy(copies, plugin);
    }
    return copies;
}

static GStrv runner_words(const struct rb_plugin *plugin) {
    GStrv words = NULL;
    g_shell_parse_argv(plugin->runner, NULL, &words, NULL);
    return words;
}

static bool has_runner(const struct rb_plugin *plugin, GError **error) {
    g_auto(GStrv) words = runner_words(plugin);
    g_autofree char *program = g_find_program_in_path(words[0]);
    if (program != NULL)
        return true;
    if (plugin->cpu == NULL)
        return rb_bad_input(error, "--runner: there is no program '%s'", rb_printable(words[0]));
    return rb_system_failure(error,
                             "--emulate %s needs %s, which is not on the PATH; install it with "
                             "`apt-get install qemu-user`",
                             plugin->cpu, words[0]);
}

static bool has_foreign_worker(const struct rb_plugin *plugin, GError **error) {
    const char *worker = rb_worker_file(plugin->foreign);
    const struct rb_architecture *of_worker = NULL;
    if (!rb_read_architecture(worker, &of_worker, error))
        return false;
    return of_worker == plugin->foreign ||
           rb_system_failure(error, "%s needs a worker for %s, and there is none at %s; %s",
                             plugin->source, plugin->foreign->name, worker,
                             rb_worker_advice(plugin->foreign));
}

bool rb_find_worker(struct rb_plugin *plugin, GError **error) {
    if (!rb_read_architecture(plugin->path, &plugin->foreign, error))
        return false;
    if (plugin->runner != NULL)
        return (plugin->foreign == NULL || has_foreign_worker(plugin, error)) &&
               has_runner(plugin, error);
    return plugin->foreign == NULL ||
           rb_bad_input(error,
                        "%s is built for %s, so this machine cannot time it; to check it, give "
                        "`rnnbench check` --emulate %s",
                        plugin->source, plugin->foreign->name, cpus_of(plugin->foreign, ","));
}

GStrv rb_begin_with_runner(const struct rb_plugin *plugin, GStrvBuilder *words, GStrv environment) {
    if (plugin->runner == NULL)
        return environment;
    g_auto(GStrv) runner = runner_words(plugin);
    rb_add_words(words, (const char *const *)runner);
    const char *root = rb_cross_root(plugin->foreign);
    if (root != NULL)
        environment = g_environ_setenv(environment, "QEMU_LD_PREFIX", root, FALSE);
    return g_environ_setenv(environment, RB_HAS_RUNNER, "1", TRUE);
}
