#include "timing/abreast.h"

#include "base/arrays.h"
#include "pool/cpus.h"
#include "pool/machine.h"

/* Until then, the helper may count as somebody else who wants a CPU. */
enum { MICROSECONDS_TO_COME_TO_REST = 1000 };

typedef void step(rb_measurement *measurement);

struct rb_abreast {
    rb_measurement *lead;
    rb_measurement follower; /* It is emptied into the lead after each launch. */
    GThread *helper;         /* Stays throughout: workers die with the thread that started them. */
    step *next_step;         /* NULL ends the helper. */
    GAsyncQueue *asked, *done;
};

static void *help(void *pointer) {
    rb_abreast *abreast = pointer;
    while (g_async_queue_pop(abreast->asked) != NULL && abreast->next_step != NULL) {
        abreast->next_step(&abreast->follower);
        g_async_queue_push(abreast->done, abreast);
    }
    return NULL;
}

static void ask_helper(rb_abreast *abreast, step *next) {
    abreast->next_step = next;
    g_async_queue_push(abreast->asked, abreast);
}

static void at_once(rb_abreast *abreast, step *take) {
    ask_helper(abreast, take);
    take(abreast->lead);
    g_async_queue_pop(abreast->done);
}

static void by_turns(rb_abreast *abreast, step *take) {
    take(abreast->lead);
    ask_helper(abreast, take);
    g_async_queue_pop(abreast->done);
}

rb_abreast *rb_abreast_new(rb_measurement *measurement) {
    rb_abreast *abreast = g_new(rb_abreast, 1);
    *abreast = (rb_abreast){
        .lead = measurement,
        .follower = rb_measurement_new(measurement->workload, measurement->conditions),
        .asked = g_async_queue_new(),
        .done = g_async_queue_new(),
    };
    for (size_t i = 0; i < measurement->contenders->len; i++)
        rb_measurement_enter(&abreast->follower, rb_contender_at(measurement, i)->sessions->plugin);
    abreast->helper = g_thread_new(NULL, help, abreast);
    return abreast;
}

void rb_abreast_free(rb_abreast *abreast) {
    ask_helper(abreast, NULL);
    g_thread_join(abreast->helper);
    rb_measurement_clear(&abreast->follower);
    g_async_queue_unref(abreast->asked);
    g_async_queue_unref(abreast->done);
    g_free(abreast);
}

bool rb_find_two_cores(const rb_measurement *measurement, size_t cpus[2]) {
    g_usleep(MICROSECONDS_TO_COME_TO_REST);
    g_autoptr(GArray) chosen = rb_cpus_for(1, 2);
    for (size_t i = 0; i < 2; i++)
        cpus[i] = g_array_index(chosen, size_t, i);
    return rb_are_peers(cpus[0], cpus[1]) && rb_machine_has_room(2) &&
           rb_measurement_may_move_to(measurement, cpus);
}

static void take_over(rb_measurement *lead, rb_measurement *follower) {
    for (size_t i = 0; i < lead->contenders->len; i++)
        rb_contender_take_over(rb_contender_at(lead, i), rb_contender_at(follower, i));
    /* Each keeps its slowdowns, which are of its own core. */
    for (size_t pace = 0; pace < RB_PACE_COUNT; pace++)
        rb_move_values(lead->paces[pace].log_ratios, follower->paces[pace].log_ratios);
    rb_move_values(lead->calibration_s, follower->calibration_s);
    lead->crowded_rounds += follower->crowded_rounds;
    follower->crowded_rounds = 0;
    lead->launches++;
}

bool rb_launch_abreast(rb_abreast *abreast, const size_t cpus[2], GError **error) {
    rb_measurement *lead = abreast->lead, *follower = &abreast->follower;
    lead->cpus[0] = cpus[0];
    follower->cpus[0] = cpus[1];
    follower->launches = lead->launches + 1;
    follower->is_still_open = lead->is_still_open;
    follower->next_pace = lead->next_pace;
    follower->next_length = lead->launches == 0 ? RB_USUAL_LAUNCH : lead->next_length;

    at_once(abreast, rb_launch_set_up);
    rb_launch_settle(lead);
    follower->schedule = lead->schedule;
    for (size_t i = 0; i < rb_launch_step_count; i++)
        (rb_launch_steps[i].needs_whole_machine ? by_turns : at_once)(abreast,
                                                                      rb_launch_steps[i].take);
    take_over(lead, follower);
    return rb_measurement_is_sound(lead, error);
}
