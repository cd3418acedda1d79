/* A wide output layer in a quarter of the bytes: a rough product scores every output, and the best are then refined.
 *
 * The rough matrix holds the weights less their column's mean, over their column's deviation, as codes from 0 to 3
 * that stand for -3, -1, 1 and 3. Of each ROUGH_UNIT inputs, byte j holds inputs j, j + 32, j + 64 and j + 96, from
 * its low bits up. Its kernels are IntegerKernels that multiply by the codes.
 */
#pragma once

#include "steps.h"
#include "vectors.h"

#define WIDEST_MARGIN 16.0f /* An output so far below the best is of no account. */

/* From sums over the codes to sums over what those stand for. */
INLINE void centre_sums(const int8_t *row, uint32_t depth, int32_t *sums) {
    int32_t total = 0;
    for (size_t i = 0; i < depth; i++) total += row[i];
    for (size_t i = 0; i < BLOCK_OUTPUTS; i++) sums[i] = 2 * sums[i] - 3 * total;
}

static float add_and_find_highest(float *scores, uint32_t count, float added) {
    Floats highs = all(scores[0] + added);
    uint32_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        store(scores + i, load(scores + i) + added);
        highs = larger(highs, load(scores + i));
    }
    for (; i < count; i++) highs = larger(highs, all(scores[i] += added));
    float highest = highs[0];
    for (int lane = 1; lane < LANES; lane++) highest = highs[lane] > highest ? highs[lane] : highest;
    return highest;
}

static uint32_t count_above(const float *scores, uint32_t count, float floor) {
    uint32_t above = 0;
    for (uint32_t i = 0; i < count; i++) above += scores[i] > floor;
    return above;
}

static float exact_output(const Step *step, size_t output, const int8_t *row, Range range) {
    const int8_t *weights = step->weights + output * step->depth;
    int32_t sum = 0, total = 0;
    for (size_t i = 0; i < step->depth; i++) {
        sum += row[i] * weights[i];
        total += weights[i];
    }
    return (sum * range.scale + total * range.middle) * step->scales[output] + step->bias[output];
}

/* One row's rough scores get back what the columns' means add, and at most `shortlist` of the best become exact. */
static void refine(const Task *task, size_t row) {
    const Step *step = task->step;
    float *scores = task->output + row * step->outputs, from_means = 0, margin = WIDEST_MARGIN;
    for (size_t i = 0; i < step->width; i++) from_means += task->input[row * step->width + i] * step->means[i];
    const float highest = add_and_find_highest(scores, step->outputs, from_means);
    while (margin > 0.01f && count_above(scores, step->outputs, highest - margin) > step->shortlist) margin *= 0.8f;
    for (size_t output = 0; output < step->outputs; output++)
        if (scores[output] > highest - margin)
            scores[output] = exact_output(step, output, task->quantised + row * step->depth, task->ranges[row]);
}
