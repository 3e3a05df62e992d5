#include "onednn/piece.h"

#include "onednn/faults.h"

#include <string.h>

static dnnl_status_t add_layouts(struct rnn_request *request, const struct rb_problem *p,
                                 const struct stack *stack, struct run run,
                                 const struct weight_set *offered) {
    const bool backward = request->pass == dnnl_backward;
    const enum arrangement arrangement = brgemm_is_faulty(p) ? INPUT_MAJOR : CHOSEN_BY_PRIMITIVE;
    for (enum slot slot = 0; slot < SLOTS; slot++) {
        layout **value = &request->value[slot], **gradient = &request->gradient[slot];
        if (!has_slot(p, slot))
            continue;
        if (!is_weight(slot)) {
            TRY(data_layout_create(value, p, stack, run, slot, false));
            if (backward)
                TRY(data_layout_create(gradient, p, stack, run, slot, true));
            continue;
        }
        TRY(offered ? layout_clone(value, offered->copy[slot]->layout)
                    : weight_layout_create(value, p, stack, slot, slot_type(p, slot), arrangement));
        if (backward)
            TRY(weight_layout_create(gradient, p, stack, slot, RB_F32, INPUT_MAJOR));
    }
    return dnnl_success;
}

/* An int8 plan comes before its scales, which change no layout. */
static const_dnnl_primitive_attr_t attributes_of(const struct network *network) {
    return network->scales.attributes ? network->scales.attributes : network->device.own_scratchpad;
}

/* Without an offer, the primitive chooses the layout of its weights. */
static dnnl_status_t describe_phase(dnnl_primitive_desc_t descriptions[PHASES], enum phase phase,
                                    const struct network *network, const struct stack *stack,
                                    struct run run, const struct weight_set *offered) {
    const struct rb_problem *p = &network->problem;
    struct rnn_request request = {.mode = p->mode, .direction = stack->direction};
    if (phase == BACKWARD) {
        request.pass = dnnl_backward;
        request.forward = descriptions[FORWARD];
    } else {
        request.pass = p->pass == RB_TRAIN ? dnnl_forward_training : dnnl_forward_inference;
    }
    dnnl_status_t status = add_layouts(&request, p, stack, run, offered);
    if (status == dnnl_success)
        status = describe_rnn(&descriptions[phase], &request, attributes_of(network),
                              network->device.engine);
    for (enum slot slot = 0; slot < SLOTS; slot++) {
        layout_destroy(request.value[slot]);
        layout_destroy(request.gradient[slot]);
    }
    return status;
}

static const char *kernel_of(const_dnnl_primitive_desc_t description) {
    const char *name = "unknown";
    (void)dnnl_primitive_desc_query(description, dnnl_query_impl_info_str, 0, &name);
    return name;
}

/* oneDNN 3's reference kernel accepts the layout of another one, and then fails when it runs. */
static bool takes_offer(dnnl_primitive_desc_t descriptions[PHASES], enum phase phase,
                        const struct network *network, const struct group *group, struct run run) {
    const struct weight_set *offered = &group->shared_weights[phase];
    if (!offered->copy[WEIGHTS_LAYER] ||
        describe_phase(descriptions, phase, network, &group->stack, run, offered) != dnnl_success)
        return false;
    if (strcmp(kernel_of(descriptions[phase]), offered->kernel) == 0)
        return true;
    (void)dnnl_primitive_desc_destroy(descriptions[phase]);
    descriptions[phase] = NULL;
    return false;
}

/* Adds the name to the network's list, unless it is there or the list is full. */
static void record_kernel(struct network *network, const char *name) {
    char *list = network->kernels;
    const size_t used = strlen(list);
    if (!strstr(list, name))
        (void)snprintf(list + used, sizeof network->kernels - used, "%s%s", used ? ", " : "", name);
}

static dnnl_status_t describe(dnnl_primitive_desc_t descriptions[PHASES],
                              struct weight_set claimed[PHASES], struct network *network,
                              const struct group *group, struct run run) {
    const struct stack *stack = &group->stack;
    for (enum phase phase = FORWARD; phase < phase_count(&network->problem); phase++) {
        if (!takes_offer(descriptions, phase, network, group, run))
            TRY(describe_phase(descriptions, phase, network, stack, run, NULL));
        (void)snprintf(claimed[phase].kernel, sizeof claimed[phase].kernel, "%s",
                       kernel_of(descriptions[phase]));
        record_kernel(network, claimed[phase].kernel);
        for (enum slot slot = 0; slot < SLOTS; slot++)
            if (is_weight(slot) && has_slot(&network->problem, slot))
                TRY(weights_claim(&network->weights, &network->problem, stack, slot, phase,
                                  expected_layout(descriptions[phase], slot),
                                  &claimed[phase].copy[slot]));
    }
    return dnnl_success;
}

static void destroy_descriptions(dnnl_primitive_desc_t descriptions[PHASES]) {
    for (enum phase phase = FORWARD; phase < PHASES; phase++)
        (void)dnnl_primitive_desc_destroy(descriptions[phase]);
}

dnnl_status_t piece_claim_weights(struct weight_set claimed[PHASES], struct network *network,
                                  const struct group *group, struct run run) {
    dnnl_primitive_desc_t descriptions[PHASES] = {0};
    const dnnl_status_t status = describe(descriptions, claimed, network, group, run);
    destroy_descriptions(descriptions);
    return status;
}

static dnnl_status_t create_primitives(struct piece *piece, struct network *network,
                                       const dnnl_primitive_desc_t descriptions[PHASES]) {
    for (enum phase phase = FORWARD; phase < phase_count(&network->problem); phase++) {
        const size_t scratchpad_bytes = expected_bytes(descriptions[phase], SCRATCHPAD);
        if (scratchpad_bytes > piece->scratchpad_bytes)
            piece->scratchpad_bytes = scratchpad_bytes;
        TRY(primitive_create_rnn(&piece->primitive[phase], &network->device, descriptions[phase]));
    }
    piece->workspace_bytes = expected_bytes(descriptions[FORWARD], WORKSPACE);
    return dnnl_success;
}

dnnl_status_t piece_build(struct piece *piece, struct network *network, const struct group *group,
                          struct run run) {
    dnnl_primitive_desc_t descriptions[PHASES] = {0};
    piece_destroy(piece, &network->device);
    dnnl_status_t status = describe(descriptions, piece->weights, network, group, run);
    if (status == dnnl_success)
        status = create_primitives(piece, network, descriptions);
    if (status == dnnl_success)
        piece->run = run;
    destroy_descriptions(descriptions);
    return status;
}

void piece_destroy(struct piece *piece, struct device *device) {
    for (enum phase phase = FORWARD; phase < PHASES; phase++)
        primitive_destroy(&piece->primitive[phase], device);
    *piece = (struct piece){0};
}
