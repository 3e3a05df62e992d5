/* Opens a plugin, and checks its table. */
#include "worker/load.h"

#include <dlfcn.h>
#include <string.h>

#include "worker/heap.h"
#include "worker/limits.h"
#include "worker/loaded_code.h"

/* The table of the first release, which every later one extends. */
#define FIRST_TABLE_SIZE (offsetof(struct rb_impl, close) + sizeof(void (*)(void *)))

#define KNOWN_CONVENTIONS                                                                          \
    (RB_CONVENTION_EMPTY_ROW_ZERO | RB_CONVENTION_FLUSH_TO_ZERO | RB_CONVENTION_FIXED_BUFFERS |    \
     RB_CONVENTION_DYNAMIC_INT8 | RB_CONVENTION_FIXED_POINT)

struct rb_plugin_table rb_load_library(const char *path) {
    rb_begin_reporting_code();
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library == NULL)
        return (struct rb_plugin_table){.refusal = dlerror()};
    void *symbol = dlsym(library, "rnnbench_impl");
    if (symbol == NULL)
        return (struct rb_plugin_table){.refusal = "it does not export rnnbench_impl()"};
    rb_heap_watch_library(symbol);

    const struct rb_impl *(*entry)(void);
    memcpy(&entry, &symbol, sizeof entry);
    return (struct rb_plugin_table){entry(), "rnnbench_impl() returned NULL"};
}

static const char *adopt(const struct rb_impl *table, struct rb_impl *impl) {
    if (table->abi_major != RB_ABI_MAJOR)
        return "its abi_major is not this rnnbench's RB_ABI_MAJOR";
    if (table->size < FIRST_TABLE_SIZE)
        return "its table's size is not sizeof(struct rb_impl)";

    memcpy(impl, table, table->size < sizeof *impl ? table->size : sizeof *impl);
    if (impl->forward == NULL)
        return "it has no forward hook";
    if ((impl->features & RB_FEATURE_TRAIN) && impl->backward == NULL)
        return "it claims RB_FEATURE_TRAIN but has no backward hook";
    if ((impl->features & RB_FEATURE_NO_F32) &&
        !(impl->features & (RB_FEATURE_BF16 | RB_FEATURE_F16 | RB_FEATURE_INT8)))
        return "it claims RB_FEATURE_NO_F32, and no other type";
    if ((impl->upload != NULL || impl->download != NULL) && impl->synchronise == NULL)
        return "it has an upload or download hook, but no synchronise hook";
    if ((impl->conventions & ~KNOWN_CONVENTIONS) != 0)
        return "it declares a convention that this rnnbench does not know";
    return NULL;
}

void rb_adopt_plugin(struct rb_plugin_table plugin, struct rb_impl *impl, struct rb_reply *reply) {
    rb_report_libraries();
    const char *refusal = plugin.table != NULL ? adopt(plugin.table, impl) : plugin.refusal;
    const char *version = impl->version != NULL ? impl->version : "";
    reply->kind = refusal != NULL ? RB_REPLY_FAILED : RB_REPLY_OK;
    (void)snprintf(reply->text, sizeof reply->text, "%s", refusal != NULL ? refusal : version);
    /* The loader maps memory by itself, and tells of a refusal only in words. */
    if (refusal != NULL &&
        (strstr(refusal, " map ") != NULL || strstr(refusal, "allocate") != NULL))
        rb_note_refused_memory(0);
    reply->loaded.features =
        impl->features >> 63 ? impl->features & RB_FEATURES_V1 : impl->features;
    reply->loaded.counts_memory = rb_heap_is_counted();
    reply->loaded.reports = impl->report != NULL;
    reply->loaded.conventions = impl->conventions;
    reply->loaded.activation_error = impl->activation_error;
    reply->loaded.cell_limit = impl->cell_limit;
    reply->loaded.has_device = impl->synchronise != NULL;
}

void rb_list_paths(const struct rb_impl *impl) {
    for (const char *const *path = impl->paths; path != NULL && *path != NULL; path++) {
        struct rb_reply notice = {.kind = RB_NOTICE_PATH};
        (void)snprintf(notice.text, sizeof notice.text, "%s", *path);
        rb_send(RB_CHANNEL_FD, &notice, sizeof notice);
    }
}
