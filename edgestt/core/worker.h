/* The work of each kind of step. A file for each instruction set defines LANES and includes this one. */
#pragma once

#include <math.h>

#include "attention.h"
#include "convolution.h"
#include "shortlist.h"

#define NORM_EPSILON 1e-5f

static void add_row(const float *input, const float *other, float *output, uint32_t width) {
    uint32_t i = 0;
    for (; i + GROUP_FLOATS <= width; i += GROUP_FLOATS) {
        Floats sums[GROUP_VECTORS];
        FOR_GROUP(n) sums[n] = load(input + i + n * LANES) + load(other + i + n * LANES);
        FOR_GROUP(n) store(output + i + n * LANES, sums[n]);
    }
    for (; i < width; i++) output[i] = input[i] + other[i];
}

/* A pair of rows is given as one of twice the width. */
static void average_halves(const float *restrict input, float *restrict output, uint32_t half) {
    for (uint32_t i = 0; i < half; i++) output[i] = 0.5f * (input[i] + input[half + i]);
}

static void scale_row(const Step *step, const float *restrict input, float *restrict output) {
    for (uint32_t i = 0; i < step->width; i++) output[i] = input[i] * step->scales[i];
}

/* Of the values less a centre, or of the squares of those. */
INLINE float row_sum(const float *input, uint32_t width, float centre, bool of_squares) {
    Floats sums[GROUP_VECTORS] = {0}, values[GROUP_VECTORS], total = {0};
    uint32_t i = 0;
    for (; i + GROUP_FLOATS <= width; i += GROUP_FLOATS) {
        FOR_GROUP(n) values[n] = load(input + i + n * LANES) - centre;
        FOR_GROUP(n) sums[n] += of_squares ? values[n] * values[n] : values[n];
    }
    FOR_GROUP(n) total += sums[n];
    for (; i < width; i++) total[0] += of_squares ? (input[i] - centre) * (input[i] - centre) : input[i] - centre;
    return sum_of(total);
}

static void norm_row(const Step *step, const float *input, float *output) {
    const uint32_t width = step->width;
    const float *scales = step->scales, *bias = step->bias, mean = row_sum(input, width, 0, false) / width;
    const float gain = 1 / sqrtf(row_sum(input, width, mean, true) / width + NORM_EPSILON);
    uint32_t i = 0;
    for (; i + GROUP_FLOATS <= width; i += GROUP_FLOATS) {
        Floats y[GROUP_VECTORS];
        FOR_GROUP(n) y[n] = (load(input + i + n * LANES) - mean) * gain;
        FOR_GROUP(n) y[n] = y[n] * load(scales + i + n * LANES) + load(bias + i + n * LANES);
        FOR_GROUP(n) store(output + i + n * LANES, y[n]);
    }
    for (; i < width; i++) output[i] = (input[i] - mean) * gain * scales[i] + bias[i];
}

static Range quantise_row(const Step *step, const float *restrict input, int8_t *restrict output, int offset) {
    const uint32_t width = step->width, depth = step->depth;
    float low, high;
    find_extremes(input, width, &low, &high);
    /* Zero lies in the range, and on a step of it: after a GELU most inputs are nearly zero, and would all err alike.
     * Half a step is spare at each end for that. */
    low = low < 0 ? low : 0;
    high = high > 0 ? high : 0;
    const float scale = (high - low) / 252.9f + 1e-30f, gain = 1 / scale;
    const float middle = nearbyintf((low + high) / 2 * gain) * scale;
#pragma GCC unroll 2
    for (uint32_t i = 0; i < width; i++) {
        float rounded = (input[i] - middle) * gain + ROUNDER;
        output[i] = (int8_t)(load_u32((const uint8_t *)&rounded) + offset);
    }
    memset(output + width, 0, depth - width);
    int32_t total = 0;
    if (step->wants_total)
        for (uint32_t i = 0; i < width; i++) total += output[i];
    return (Range){middle - offset * scale, scale, total};
}

static void write_by_head(const Task *task, size_t row, size_t first, size_t count, const float *results) {
    const size_t head_width = task->step->outputs / task->step->heads;
    for (size_t done = 0, length; done < count; done += length) {
        const size_t head = (first + done) / head_width, column = (first + done) % head_width;
        length = head_width - column < count - done ? head_width - column : count - done;
        memcpy(task->output + (head * task->rows + row) * head_width + column, results + done, length * sizeof(float));
    }
}

/* Blocks that read the same weights follow each other, so those come from memory once. */
INLINE void multiply(const Task *task, uint32_t item, IntegerKernel *kernel, int bits, int code_offset) {
    const Step *step = task->step;
    const uint32_t row_blocks = groups(task->rows, BLOCK_ROWS);
    const size_t first_row = item % row_blocks * BLOCK_ROWS;
    const uint32_t rows = task->rows - first_row < BLOCK_ROWS ? task->rows - first_row : BLOCK_ROWS;
    /* The last block is moved back until it is whole, and writes only what is new. Small matrices are filled up,
     * and so are those with headroom. */
    const size_t first_new = item / row_blocks * BLOCK_OUTPUTS;
    const size_t last_whole = step->outputs > BLOCK_OUTPUTS ? step->outputs - BLOCK_OUTPUTS : 0;
    const size_t first = first_new < last_whole || step->has_headroom ? first_new : last_whole;
    const size_t count = step->outputs - first_new < BLOCK_OUTPUTS ? step->outputs - first_new : BLOCK_OUTPUTS;

    int32_t sums[BLOCK_ROWS][BLOCK_OUTPUTS] __attribute__((aligned(64)));
    const int8_t *inputs = task->quantised + first_row * step->depth;
    const int8_t *weights = step->weights + first * (step->depth * bits / 8);
    kernel(inputs, (rows + TILE - 1) / TILE * TILE, weights, BLOCK_OUTPUTS, step->depth, sums);
    for (uint32_t row = 0; row < rows; row++) {
        const Range range = task->ranges[first_row + row];
        float part[BLOCK_OUTPUTS], *output = task->output + (first_row + row) * step->outputs + first_new;
        float *results = count == BLOCK_OUTPUTS && !step->heads ? output : part;
        const float *totals = step->totals + first, *scales = step->scales + first, *bias = step->bias + first;
        for (size_t i = 0; i < BLOCK_OUTPUTS; i += GROUP_FLOATS) {
            Ints sum[GROUP_VECTORS];
            Floats y[GROUP_VECTORS];
            FOR_GROUP(n) sum[n] = *(Ints *)&sums[row][i + n * LANES];
            /* Codes become twice their distance from the middle one. With four bits, that is twice the weight. */
            if (bits < 8) FOR_GROUP(n) sum[n] = 2 * sum[n] + (2 * code_offset + 1 - (1 << bits)) * range.total;
            FOR_GROUP(n) y[n] = __builtin_convertvector(sum[n], Floats) * (bits == 4 ? range.scale / 2 : range.scale);
            FOR_GROUP(n) y[n] += load(totals + i + n * LANES) * range.middle;
            FOR_GROUP(n) y[n] = y[n] * load(scales + i + n * LANES) + load(bias + i + n * LANES);
            if (bits != 2) activate(step, y);
            FOR_GROUP(n) store(results + i + n * LANES, y[n]);
        }
        if (step->heads) write_by_head(task, first_row + row, first_new, count, part + (first_new - first));
        else if (results == part) memcpy(output, part + (first_new - first), count * sizeof(float));
    }
}

INLINE void work_on(const Task *task, uint32_t item, IntegerKernels kernels) {
    const Step *step = task->step;
    const int offset = step->has_headroom ? kernels.offset : 0;
    if (step->kind == STEP_PRODUCT)
        return multiply(task, item, step->has_headroom ? kernels.with_headroom : kernels.any_weights, 8, 0);
    if (step->kind == STEP_FOUR_BIT_PRODUCT) return multiply(task, item, kernels.four_bit, 4, kernels.code_offset);
    if (step->kind == STEP_ROUGH_PRODUCT) return multiply(task, item, kernels.rough, 2, 0);
    if (step->kind == STEP_CONVOLVE) return convolve(task, item);
    if (step->kind == STEP_REFINE) return refine(task, item);
    if (step->kind == STEP_ATTEND) return attend(task, item);
    for (size_t row = item * ROWS_PER_ITEM; row < (item + 1) * ROWS_PER_ITEM && row < task->rows; row++) {
        const size_t at = row * step->width;
        if (step->kind == STEP_ADD) add_row(task->input + at, task->other + at, task->output + at, step->width);
        else if (step->kind == STEP_NORM) norm_row(step, task->input + at, task->output + at);
        else if (step->kind == STEP_AVERAGE_HALVES) average_halves(task->input + at, task->output + at / 2, step->width / 2);
        else if (step->kind == STEP_GLU) gate_row(task->input + at, task->output + at / 2, step->width / 2);
        else if (step->kind == STEP_SCALE) scale_row(step, task->input + at, task->output + at);
        else task->ranges[row] = quantise_row(step, task->input + at, task->quantised + row * step->depth, offset);
    }
}
