/* A wide output layer in a quarter of the bytes: a rough product scores every output, and the best are then refined.
 *
 * The rough matrix holds the weights less their column's mean, over their column's deviation, as codes from 0 to 3
 * that stand for -3, -1, 1 and 3. Of each ROUGH_UNIT inputs, byte j holds inputs j, j + 32, j + 64 and j + 96, from
 * its low bits up. Its kernels are IntegerKernels that multiply by the codes.
 */
#pragma once

#include <math.h>

#include "steps.h"
#include "vectors.h"

#define WIDEST_MARGIN 16.0f /* An output so far below the best is of no account. */

INLINE size_t block_length(const Step *step, size_t block) {
    const size_t left = step->outputs - block * BLOCK_OUTPUTS;
    return left < BLOCK_OUTPUTS ? left : BLOCK_OUTPUTS;
}

INLINE float add_and_find_highest(float *scores, uint32_t count, float added) {
    float lowest, highest;
    for (uint32_t i = 0; i < count; i++) scores[i] += added;
    find_extremes(scores, count, &lowest, &highest);
    return highest;
}

static bool has_too_many_above(const Step *step, const float *scores, const float *highs, size_t blocks, float floor) {
    uint32_t above = 0;
    for (size_t block = 0; block < blocks && above <= step->shortlist; block++) {
        const size_t length = highs[block] > floor ? block_length(step, block) : 0;
        for (size_t i = 0; i < length; i++) above += scores[block * BLOCK_OUTPUTS + i] > floor;
    }
    return above > step->shortlist;
}

/* The shortlist's weights lie far apart, so each is fetched so many outputs early. */
enum { LOOK_AHEAD = 4 };

INLINE void prefetch_output(const Step *step, size_t output) {
    for (size_t i = 0; i < step->depth; i += DEPTH_UNIT) __builtin_prefetch(step->weights + output * step->depth + i);
    __builtin_prefetch(step->totals + output);
    __builtin_prefetch(step->scales + output);
    __builtin_prefetch(step->bias + output);
}

static float exact_output(const Step *step, size_t output, const int8_t *row, Range range) {
    const int8_t *weights = step->weights + output * step->depth;
    int32_t sum = 0;
    for (size_t i = 0; i < step->depth; i++) sum += row[i] * weights[i];
    return (sum * range.scale + step->totals[output] * range.middle) * step->scales[output] + step->bias[output];
}

/* One row's rough scores get back what the columns' means add, and at most `shortlist` of the best become exact. */
static void refine(const Task *task, size_t row) {
    const Step *step = task->step;
    float *scores = task->output + row * step->outputs, from_means = 0, margin = WIDEST_MARGIN;
    for (size_t i = 0; i < step->width; i++) from_means += task->input[row * step->width + i] * step->means[i];
    /* Most blocks of outputs hold nothing near the best, so each block's highest score is noted. */
    const size_t blocks = (step->outputs + BLOCK_OUTPUTS - 1) / BLOCK_OUTPUTS;
    float highs[blocks], highest = -INFINITY;
    for (size_t block = 0; block < blocks; block++) {
        float *own = scores + block * BLOCK_OUTPUTS;
        if (block_length(step, block) == BLOCK_OUTPUTS) highs[block] = add_and_find_highest(own, BLOCK_OUTPUTS, from_means);
        else highs[block] = add_and_find_highest(own, block_length(step, block), from_means);
        highest = highs[block] > highest ? highs[block] : highest;
    }
    while (margin > 0.01f && has_too_many_above(step, scores, highs, blocks, highest - margin)) margin *= 0.8f;
    uint32_t chosen[step->shortlist + BLOCK_OUTPUTS + LOOK_AHEAD];
    size_t count = 0;
    for (size_t block = 0; block < blocks && count <= step->shortlist; block++)
        for (size_t i = 0; highs[block] > highest - margin && i < block_length(step, block); i++) {
            chosen[count] = block * BLOCK_OUTPUTS + i;
            count += scores[chosen[count]] > highest - margin;
        }
    memset(chosen + count, 0, LOOK_AHEAD * sizeof *chosen);
    for (size_t i = 0; i < count; i++) {
        prefetch_output(step, chosen[i + LOOK_AHEAD]);
        scores[chosen[i]] = exact_output(step, chosen[i], task->quantised + row * step->depth, task->ranges[row]);
    }
}
