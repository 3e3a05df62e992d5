/* Fetches a worker's samples, trims their stacks, and charges each to a function. */
#include "profile/stacks.h"

#include <glib/gstdio.h>
#include <string.h>

#include "base/paths.h"
#include "base/text.h"

/* A module as the harness keeps it. */
struct module {
    uintptr_t bias, start, end;
    const char *path;
    enum rb_owner owner;
};

/* Where a worker's code lay. */
struct address_space {
    GArray *modules;   /* struct module */
    GArray *generated; /* struct rb_symbol, from its perf map. */
};

static GArray *receive_samples(int channel) {
    uint32_t count = 0;
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(struct rb_sample));
    return rb_receive(channel, &count, sizeof count) && count <= RB_MOST_SAMPLES &&
                   rb_receive(channel, g_array_set_size(samples, count)->data,
                              count * sizeof(struct rb_sample))
               ? g_steal_pointer(&samples)
               : NULL;
}

static GArray *receive_modules(int channel) {
    g_autoptr(GArray) modules = g_array_new(FALSE, FALSE, sizeof(struct module));
    for (struct rb_module sent; rb_receive(channel, &sent, sizeof sent);) {
        if (sent.end == 0)
            return g_steal_pointer(&modules);
        const char *path = *sent.path != '\0'
                               ? rb_intern_printf("%.*s", (int)sizeof sent.path, sent.path)
                               : rb_intern_taking(rb_tree_path(RB_WORKER_LIBRARY));
        const struct module module = {sent.bias, sent.start, sent.end, path,
                                      sent.is_worker ? RB_OF_WORKER : rb_owner_of_file(path)};
        g_array_append_val(modules, module);
    }
    return NULL;
}

/* NULL for generated code. */
static const struct module *module_at(const struct address_space *space, uintptr_t address) {
    for (size_t i = 0; i < space->modules->len; i++) {
        const struct module *module = &g_array_index(space->modules, struct module, i);
        if (module->start <= address && address < module->end)
            return module;
    }
    return NULL;
}

static enum rb_owner owner_at(const struct address_space *space, uintptr_t address) {
    const struct module *module = module_at(space, address);
    return module != NULL ? module->owner : RB_OF_PLUGIN;
}

static const struct rb_place *place_at(const struct address_space *space, uintptr_t address,
                                       rb_symbols *symbols) {
    const struct module *module = module_at(space, address);
    if (module != NULL)
        return rb_place_in_file(symbols, module->path, address - module->bias, module->owner);
    const char *name = rb_symbol_at(space->generated, address);
    return rb_place_named(symbols, name != NULL ? name : "[generated code]");
}

/* The frames up to the worker's that called the plugin. Those of the worker's that the plugin has
 * called, such as its malloc, stay. */
static size_t depth_to_keep(const struct address_space *space, const struct rb_sample *sample) {
    size_t plugin = 0;
    while (plugin < sample->depth && owner_at(space, sample->frames[plugin]) != RB_OF_PLUGIN)
        plugin++;
    size_t depth = plugin < sample->depth ? plugin : 0;
    while (depth < sample->depth && owner_at(space, sample->frames[depth]) != RB_OF_WORKER)
        depth++;
    return depth;
}

/* Whether the thread was waiting. Spinning counts, since runtimes spin before they sleep. */
static bool is_waiting(const struct address_space *space, const struct rb_sample *sample) {
    for (size_t i = 0; i < sample->depth && owner_at(space, sample->frames[i]) != RB_OF_PLUGIN; i++)
        if (owner_at(space, sample->frames[i]) == RB_OF_OPENMP)
            return true;
    return sample->activity == RB_WAITING;
}

static size_t workers_at(GHashTable *workers, uint64_t tick) {
    return GPOINTER_TO_SIZE(g_hash_table_lookup(workers, GSIZE_TO_POINTER(tick)));
}

/* How many threads worked at each tick. It marks the samples of those that did not. */
static GHashTable *count_workers(const struct address_space *space, GArray *samples) {
    GHashTable *workers = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < samples->len; i++) {
        struct rb_sample *sample = &g_array_index(samples, struct rb_sample, i);
        sample->depth = MIN(sample->depth, RB_SAMPLE_DEPTH);
        if (is_waiting(space, sample)) {
            sample->activity = RB_WAITING;
            continue;
        }
        for (uint64_t tick = sample->first_tick; tick < sample->first_tick + sample->ticks; tick++)
            g_hash_table_insert(workers, GSIZE_TO_POINTER(tick),
                                GSIZE_TO_POINTER(workers_at(workers, tick) + 1));
    }
    return workers;
}

static double seconds_of(const struct rb_sample *sample, GHashTable *workers, double period_s) {
    double ticks = 0;
    for (uint64_t tick = sample->first_tick; tick < sample->first_tick + sample->ticks; tick++) {
        const size_t working = workers_at(workers, tick);
        ticks += sample->activity != RB_WAITING ? 1 / (double)working
                                                : working == 0 && sample->is_caller;
    }
    return ticks > 0 ? ticks * (period_s - sample->overhead_s / (double)sample->ticks) : 0;
}

static void clear_stack(void *stack) {
    g_ptr_array_unref(((struct rb_stack *)stack)->places);
}

static GArray *stacks_of(const struct address_space *space, GArray *samples, rb_symbols *symbols,
                         double period_s) {
    g_autoptr(GHashTable) workers = count_workers(space, samples);
    GArray *stacks = g_array_new(FALSE, FALSE, sizeof(struct rb_stack));
    g_array_set_clear_func(stacks, clear_stack);
    for (size_t i = 0; i < samples->len; i++) {
        const struct rb_sample *sample = &g_array_index(samples, struct rb_sample, i);
        struct rb_stack stack = {seconds_of(sample, workers, period_s), sample->activity};
        if (!(stack.seconds > 0) || stack.activity >= RB_ACTIVITY_COUNT)
            continue;
        stack.places = g_ptr_array_new();
        const size_t depth = depth_to_keep(space, sample);
        for (size_t k = 0; k < depth; k++)
            g_ptr_array_add(stack.places, (void *)place_at(space, sample->frames[k], symbols));
        g_array_append_val(stacks, stack);
    }
    return stacks;
}

/* The path of a worker's perf map. Code generators and perf use this place whatever TMPDIR says. */
static char *perf_map_of(pid_t worker) {
    return g_strdup_printf("/tmp/perf-%d.map", worker);
}

void rb_remove_perf_map(pid_t worker) {
    g_autofree char *path = perf_map_of(worker);
    g_unlink(path);
}

GArray *rb_fetch_stacks(rb_session *session, rb_symbols *symbols, double period_s) {
    if (!rb_session_ask_for_samples(session))
        return NULL;
    g_autoptr(GArray) samples = receive_samples(session->process.channel);
    g_autoptr(GArray) modules = samples != NULL ? receive_modules(session->process.channel) : NULL;
    if (modules == NULL) {
        rb_fail(&session->failure, RB_CAUSE_CRASH, "the worker died before it gave its samples");
        return NULL;
    }
    g_autofree char *path = perf_map_of(session->process.pid);
    g_autofree char *map = NULL;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_file_get_contents(path, &map, NULL, NULL);
    g_autoptr(GArray) generated = rb_read_perf_map(map);
    return stacks_of(&(struct address_space){modules, generated}, samples, symbols, period_s);
}

static const char *activity_name(enum rb_activity activity) {
    static const char *const names[RB_ACTIVITY_COUNT] = {[RB_WAITING] = "[waiting]",
                                                         [RB_IN_PAGE_FAULT] = "[page faults]",
                                                         [RB_IN_SYSTEM_CALL] = "[system call]"};
    return names[activity];
}

static const struct rb_place *frame_at(const struct rb_stack *stack, size_t index) {
    return stack->places->pdata[index];
}

/* Strips glibc's internal prefixes: within it, free is __GI___libc_free. */
static const char *public_name(const char *name) {
    static const char *const prefixes[] = {"__GI_", "__libc_", "__"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        name += g_str_has_prefix(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
    return name;
}

/* The innermost named frame from that index outwards; NULL if there is none. */
static const char *innermost_named(const struct rb_stack *stack, size_t index) {
    for (; index < stack->places->len; index++)
        if (frame_at(stack, index)->owner == RB_OF_PLUGIN && !frame_at(stack, index)->is_nameless)
            return frame_at(stack, index)->functions->pdata[0];
    return NULL;
}

const char *rb_stack_function(const struct rb_stack *stack) {
    size_t plugin = 0;
    while (plugin < stack->places->len && frame_at(stack, plugin)->owner != RB_OF_PLUGIN)
        plugin++;
    const char *name = innermost_named(stack, plugin);
    if (plugin < stack->places->len && frame_at(stack, plugin)->is_nameless)
        name = rb_joined(name, " > ", frame_at(stack, plugin)->functions->pdata[0]);
    /* The runtime's function that the plugin called stands for all that it calls in turn. */
    if (plugin > 0 && stack->activity != RB_WAITING && stack->activity != RB_IN_PAGE_FAULT) {
        const GPtrArray *entry = frame_at(stack, plugin - 1)->functions;
        name = rb_joined(name, " > ", public_name(entry->pdata[entry->len - 1]));
    }
    name = rb_joined(name, " > ", activity_name(stack->activity));
    return *name != '\0' ? name : rb_intern("[rnnbench]");
}

const char *rb_stack_folded(const struct rb_stack *stack) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = stack->places->len; i-- > 0;) {
        const GPtrArray *functions = frame_at(stack, i)->functions;
        for (size_t k = functions->len; k-- > 0;)
            g_string_append(g_string_append_c(text, ';'), functions->pdata[k]);
    }
    if (activity_name(stack->activity) != NULL)
        g_string_append(g_string_append_c(text, ';'), activity_name(stack->activity));
    return rb_intern(text->len > 0 ? text->str + 1 : "[rnnbench]");
}
