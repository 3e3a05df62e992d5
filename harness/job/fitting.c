/* Fits the battery, or a gate's corners, to the networks of the user's cases. */
#include "job/fitting.h"

#include "base/groups.h"
#include "check/forms.h"
#include "model/sizes.h"
#include "store/identity.h"

/* Costs count operations, so that every machine gets the same cases. Beside its products, a case
 * has tensors to draw and to compare. */
#define COST_PER_BYTE 1e3
#define MOST_BATTERY_COST 1e10
#define MOST_CORNER_COST 3e8
/* A variation that keeps the user's steps or rows has those reduced if it would cost more than
 * this. */
#define MOST_KEPT_SIZE_COST 5e8
/* The `lifetime` check copies the weights and compares the outputs at most this many times. */
#define COST_PER_JUDGED_BYTE 10
enum { MOST_JUDGED_CALLS = 1100 };

/* Sizes on and around the usual block sizes, and past counters of 8, 12 and 16 bits. */
static const size_t sizes[] = {1,  2,  3,  4,  5,   7,   8,   9,   15,  16,   17,   31,   32,
                               33, 63, 64, 65, 127, 129, 255, 256, 257, 1027, 4099, 65539};

/* A size of 0 stands for the user's, and so does RB_DATA_NORMAL. */
static const struct variation {
    const char *group;
    size_t seq, batch;
    enum rb_data data;
    size_t lifetime;
} variations[] = {
    {"pairs", 1, 1},
    {"pairs", 17, 18},
    {"pairs", 35, 67},
    {"pairs", 259, 261},
    {"activations", .seq = 512, .data = RB_DATA_SWEPT},
    {"activations", .batch = 512, .data = RB_DATA_SWEPT},
    {"lasting", .seq = 300, .data = RB_DATA_LASTING},
    {"lasting", .seq = 1100, .data = RB_DATA_LASTING},
    {"lifetimes", .lifetime = 300},
    {"lifetimes", .lifetime = 66000},
};

struct fitting {
    GArray *fitted;    /* struct rb_case */
    GHashTable *taken; /* The keys of those, and of the cases that the job has anyway. */
    double most_cost;
};

static const struct rb_case *case_at(const GArray *cases, size_t index) {
    return &g_array_index(cases, struct rb_case, index);
}

static void *key_of(const struct rb_case *c) {
    return (void *)rb_identity_key(rb_case_identity(c, 0, NULL, 0));
}

static void mark_taken(GHashTable *taken, const GArray *cases) {
    for (size_t i = 0; i < rb_length(cases); i++)
        g_hash_table_add(taken, key_of(case_at(cases, i)));
}

static void add(const struct fitting *fitting, const char *group, struct rb_case c) {
    c.name = rb_intern(group);
    if (rb_case_validate(&c, NULL) && g_hash_table_add(fitting->taken, key_of(&c)))
        g_array_append_val(fitting->fitted, c);
}

static double cost_of(struct rb_case c) {
    struct rb_problem as_floats = c.problem;
    as_floats.dtype = RB_F32;
    const double bytes = (double)rb_tensor_bytes(&as_floats);
    return (double)(1 + c.lifetime) * rb_most_flops(&c.problem) +
           COST_PER_BYTE * (bytes - (double)rb_parameter_bytes(&as_floats)) +
           COST_PER_JUDGED_BYTE * bytes * (double)MIN(c.lifetime, MOST_JUDGED_CALLS);
}

static void add_if_affordable(const struct fitting *fitting, struct rb_case own,
                              struct variation variation) {
    const struct rb_problem *p = &own.problem;
    own.lifetime = variation.lifetime;
    if (variation.data != RB_DATA_NORMAL)
        own.data = variation.data;
    const size_t seq = variation.seq, batch = variation.batch;
    struct rb_case c = rb_resized(own, seq != 0 ? seq : p->seq, batch != 0 ? batch : p->batch);
    for (size_t most = 2; most > 0; most--)
        if (cost_of(c) > MIN(MOST_KEPT_SIZE_COST, fitting->most_cost))
            c = rb_resized(own, seq != 0 ? seq : MIN(p->seq, most),
                           batch != 0 ? batch : MIN(p->batch, most));
    if (cost_of(c) <= fitting->most_cost)
        add(fitting, variation.group, c);
}

static void fit_network(const struct fitting *fitting, const struct rb_case *given) {
    const struct rb_case own = {.problem = given->problem,
                                .data = given->data,
                                .row_lengths = given->row_lengths,
                                .threshold = -1,
                                .memory_threshold = -1};
    /* These keep the user's steps and rows at any cost, since a kernel may take no others. */
    for (uint64_t data = 0; data < rb_choice_count(rb_key_at(RB_KEY_DATA)); data++) {
        struct rb_case c = own;
        c.data = (enum rb_data)data;
        add(fitting, "data", c);
    }
    for (unsigned states = 0; states < 4; states++) {
        struct rb_case c = own;
        c.problem.state = (states & 1) != 0;
        c.problem.final = (states & 2) != 0;
        add_if_affordable(fitting, c, (struct variation){"states"});
    }
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        add_if_affordable(fitting, own, (struct variation){"steps", .seq = sizes[i]});
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        add_if_affordable(fitting, own, (struct variation){"rows", .batch = sizes[i]});
    for (size_t i = 0; i < G_N_ELEMENTS(variations); i++)
        add_if_affordable(fitting, own, variations[i]);
}

static const void *network_of(const void *c) {
    const struct rb_case network = {.problem =
                                        rb_resized(*(const struct rb_case *)c, 1, 1).problem};
    return rb_intern_taking(rb_case_id(&network));
}

/* Cases that differ only in steps, rows or data share a battery, which starts from the cheapest. */
static GArray *fit(const GPtrArray *cases, GHashTable *taken, double most_cost) {
    const struct fitting fitting = {g_array_new(FALSE, FALSE, sizeof(struct rb_case)), taken,
                                    most_cost};
    g_autoptr(GPtrArray) networks = rb_group_by(cases, network_of);
    for (size_t i = 0; i < networks->len; i++) {
        const GPtrArray *alike = networks->pdata[i];
        const struct rb_case *cheapest = alike->pdata[0];
        for (size_t k = 1; k < alike->len; k++)
            if (cost_of(*(const struct rb_case *)alike->pdata[k]) < cost_of(*cheapest))
                cheapest = alike->pdata[k];
        fit_network(&fitting, cheapest);
    }
    return fitting.fitted;
}

void rb_fit_battery(GArray *cases) {
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    mark_taken(taken, cases);
    g_autoptr(GPtrArray) given = rb_pointers_to(cases);
    g_autoptr(GArray) fitted = fit(given, taken, MOST_BATTERY_COST);
    g_array_append_vals(cases, fitted->data, fitted->len);
}

static const void *kind_of(const struct rb_case *c) {
    return rb_intern_printf("%u %u", c->problem.mode, c->problem.dtype);
}

/* For each mode and type: how many more of the corners the candidate took than it declined. */
static GHashTable *balances_of(const GArray *corners, const rb_results *checked) {
    g_autoptr(GHashTable) kinds = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < corners->len; i++) {
        const struct rb_case *c = case_at(corners, i);
        g_hash_table_insert(kinds, (void *)rb_intern_taking(rb_case_id(c)), (void *)kind_of(c));
    }
    GHashTable *balances = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < checked->results->len; i++) {
        const struct rb_result_record *result =
            &g_array_index(checked->results, struct rb_result_record, i);
        void *kind = g_hash_table_lookup(kinds, result->case_id);
        if (kind == NULL || result->unclaimed != NULL)
            continue;
        g_hash_table_remove(kinds, result->case_id); /* A resumed file may have a case twice. */
        const int balance = GPOINTER_TO_INT(g_hash_table_lookup(balances, kind));
        g_hash_table_insert(balances, kind,
                            GINT_TO_POINTER(balance + (result->status == RB_UNSUPPORTED ? -1 : 1)));
    }
    return balances;
}

GArray *rb_fit_corners(const GArray *cases, const GArray *corners, const rb_results *checked) {
    g_autoptr(GHashTable) balances = balances_of(corners, checked);
    g_autoptr(GPtrArray) neglected = g_ptr_array_new();
    for (size_t i = 0; i < cases->len; i++)
        if (GPOINTER_TO_INT(g_hash_table_lookup(balances, kind_of(case_at(cases, i)))) <= 0)
            g_ptr_array_add(neglected, (void *)case_at(cases, i));
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    mark_taken(taken, cases);
    mark_taken(taken, corners);
    return fit(neglected, taken, MOST_CORNER_COST);
}
