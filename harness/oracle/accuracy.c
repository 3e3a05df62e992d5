#include "oracle/accuracy.h"

#include "oracle/judge.h"

struct rb_errors rb_errors_of(const rb_dataset *data, size_t slot, const float *actual,
                              bool accumulated) {
    const struct rb_extent extent = rb_dataset_extent(data, slot);
    const double *exact = rb_dataset_exact(data, slot);
    double largest = 0, squared_errors = 0, squares = 0, products = 0, count = 0;
    for (size_t vector = 0; vector < extent.outer * extent.batch; vector++) {
        const size_t step = vector / extent.batch, row = vector % extent.batch;
        if (rb_dataset_is_padding(data, slot, step, data->row_of[row]))
            continue;
        const double *right = exact + rb_dataset_offset(data, extent, step, row);
        for (size_t unit = 0, at = vector * extent.width; unit < extent.width; unit++, at++) {
            const double start = accumulated ? rb_pattern(data, slot, step, at) : 0;
            const double error = actual[at] - start - right[unit];
            largest = MAX(largest, fabs(error));
            squared_errors += error * error;
            squares += right[unit] * right[unit];
            products += error * right[unit];
        }
        count += (double)extent.width;
    }
    return (struct rb_errors){
        .measured = squares > count * RB_FAINTEST * RB_FAINTEST && !data->overflows,
        .largest = isnan(squared_errors) ? NAN : largest / sqrt(squares / count),
        .rms = sqrt(squared_errors / squares),
        .gain = products / squares,
    };
}
