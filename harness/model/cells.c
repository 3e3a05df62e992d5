#include "model/cells.h"

#include <glib.h>

static const struct rb_cell_kind kinds[] = {
    [RB_RNN_TANH] = {"rnn_tanh tanh cudnn_rnn_tanh", RB_FEATURE_RNN_TANH, RB_FAMILY_RNN},
    [RB_RNN_RELU] = {"rnn_relu relu cudnn_rnn_relu", RB_FEATURE_RNN_RELU, RB_FAMILY_RNN,
                     .relu = true},
    [RB_LSTM] = {"lstm vanilla_lstm cudnn_lstm lstm_cell", RB_FEATURE_LSTM, RB_FAMILY_LSTM},
    [RB_GRU] = {"gru lbr_gru cudnn_gru", RB_FEATURE_GRU, RB_FAMILY_GRU},
    [RB_GRU_CLASSIC] = {"gru_classic vanilla_gru", RB_FEATURE_GRU_CLASSIC, RB_FAMILY_GRU,
                        .resets_state = true},
    [RB_AUGRU] = {"augru lbr_augru", RB_FEATURE_AUGRU, RB_FAMILY_GRU, .attends = true},
    [RB_AUGRU_CLASSIC] = {"augru_classic vanilla_augru", RB_FEATURE_AUGRU_CLASSIC, RB_FAMILY_GRU,
                          .resets_state = true, .attends = true},
};

size_t rb_mode_count(void) {
    return G_N_ELEMENTS(kinds);
}

const struct rb_cell_kind *rb_cell_kind(enum rb_mode mode) {
    return &kinds[mode];
}

uint64_t rb_mode_features(void) {
    uint64_t features = 0;
    for (size_t mode = 0; mode < G_N_ELEMENTS(kinds); mode++)
        features |= kinds[mode].feature;
    return features;
}
