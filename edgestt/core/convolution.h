/* A Conformer's own steps: depthwise convolutions and the gated linear unit. network/layers.py describes them. */
#pragma once

#include "steps.h"
#include "vectors.h"

INLINE Floats activated(const Step *step, Floats y) {
    if (step->has_gelu) return gelu(y);
    if (step->has_silu) return times_sigmoid(y, y);
    return step->cap ? smaller(larger(y, all(0)), all(step->cap)) : y;
}

static void gate_row(const float *restrict input, float *restrict output, uint32_t half) {
    uint32_t i = 0;
    for (; i + LANES <= half; i += LANES) store(output + i, times_sigmoid(load(input + i), load(input + half + i)));
    for (; i < half; i++) output[i] = times_sigmoid(all(input[i]), all(input[half + i]))[0];
}

enum { CHANNELS_AT_ONCE = 32 };

/* One output row. The input is [time][band][channel], and the weights are [kernel time][kernel band][channel]. */
INLINE void convolve_row(const Task *task, size_t row, bool has_one_input) {
    const Step *step = task->step;
    const long times = task->rows / step->bands, bands = step->bands, output_bands = bands / step->stride;
    const long first_time = (long)(row / output_bands * step->stride) - (long)step->kernel_times / 2;
    const long first_band = (long)(row % output_bands * step->stride) - (long)step->kernel_bands / 2;
    const size_t channels = step->outputs;
    for (size_t first = 0; first < channels; first += CHANNELS_AT_ONCE) {
        Floats sums[CHANNELS_AT_ONCE / LANES];
        for (size_t n = 0; n < CHANNELS_AT_ONCE / LANES; n++) sums[n] = load(step->bias + first + n * LANES);
        const float *weights = step->scales + first;
        for (long time = first_time; time < first_time + (long)step->kernel_times; time++)
            for (long band = first_band; band < first_band + (long)step->kernel_bands; band++, weights += channels) {
                if (time < 0 || time >= times || band < 0 || band >= bands) continue;
                const float *input = task->input + (time * bands + band) * step->width;
                for (size_t n = 0; n < CHANNELS_AT_ONCE / LANES; n++)
                    sums[n] += load(weights + n * LANES) * (has_one_input ? all(*input) : load(input + first + n * LANES));
            }
        for (size_t n = 0; n < CHANNELS_AT_ONCE / LANES; n++)
            store(task->output + row * channels + first + n * LANES, activated(step, sums[n]));
    }
}

static void convolve(const Task *task, size_t item) {
    const size_t rows = task->rows / (task->step->stride * task->step->stride);
    for (size_t row = item * ROWS_PER_ITEM; row < (item + 1) * ROWS_PER_ITEM && row < rows; row++)
        if (task->step->width == 1) convolve_row(task, row, true);
        else convolve_row(task, row, false);
}
