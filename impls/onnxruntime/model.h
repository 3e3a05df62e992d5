/* A problem as an ONNX model: a node for each layer, with the parameters as initializers. */
#ifndef ONNXRUNTIME_MODEL_H
#define ONNXRUNTIME_MODEL_H

#include "common/tensors.h"
#include "onnxruntime/protobuf.h"

/* The model's inputs and outputs. Each layer has states of its own, [D][N][H]. */
#define MODEL_X "x"
#define MODEL_LENGTHS "lengths"
#define MODEL_Y "y"

struct name {
    char text[32];
};

struct name model_initial_state(size_t kind, size_t layer);
struct name model_final_state(size_t kind, size_t layer);

/* y has an axis for the directions that stand side by side. */
enum { MODEL_Y_RANK = 4 };
void model_y_dims(const struct rb_problem *problem, int64_t dims[MODEL_Y_RANK]);

/* Whether one model serves both. It takes any seq and batch. */
bool model_is_shared(const struct rb_problem *a, const struct rb_problem *b);

/* `cells` may be NULL if `out` only counts. */
void model_write(struct protobuf *out, const struct rb_problem *problem,
                 const struct cell_tensors *cells);

#endif
