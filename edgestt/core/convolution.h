/* Activations, the gated linear unit and depthwise convolutions. network/layers.py describes them. */
#pragma once

#include "steps.h"
#include "vectors.h"

/* In place. The GELU has its tanh form. */
INLINE void activate(const Step *step, Floats y[GROUP_VECTORS]) {
    const float linear = -1.5957691f * LOG2_E;
    Floats exponents[GROUP_VECTORS];
    if (step->has_gelu) {
        FOR_GROUP(n) exponents[n] = y[n] * (linear + linear * 0.044715f * y[n] * y[n]);
        times_sigmoids(y, exponents);
    } else if (step->has_silu) {
        FOR_GROUP(n) exponents[n] = y[n] * -LOG2_E;
        times_sigmoids(y, exponents);
    } else if (step->cap) {
        FOR_GROUP(n) y[n] = smaller(larger(y[n], all(0)), all(step->cap));
    }
}

static void gate_row(const float *restrict input, float *restrict output, uint32_t half) {
    for (uint32_t i = 0; i < half; i += GROUP_FLOATS) {
        Floats values[GROUP_VECTORS], exponents[GROUP_VECTORS];
        FOR_GROUP(n) values[n] = load(input + i + n * LANES);
        FOR_GROUP(n) exponents[n] = load(input + half + i + n * LANES) * -LOG2_E;
        times_sigmoids(values, exponents);
        FOR_GROUP(n) store(output + i + n * LANES, values[n]);
    }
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
#pragma GCC unroll 2
        for (size_t n = 0; n < CHANNELS_AT_ONCE / LANES; n += GROUP_VECTORS) activate(step, sums + n);
        for (size_t n = 0; n < CHANNELS_AT_ONCE / LANES; n++) store(task->output + row * channels + first + n * LANES, sums[n]);
    }
}

static void convolve(const Task *task, size_t item) {
    const size_t rows = task->rows / (task->step->stride * task->step->stride);
    for (size_t row = item * ROWS_PER_ITEM; row < (item + 1) * ROWS_PER_ITEM && row < rows; row++)
        if (task->step->width == 1) convolve_row(task, row, true);
        else convolve_row(task, row, false);
}
