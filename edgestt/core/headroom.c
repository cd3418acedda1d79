/* Weights with headroom: scaled down until several of their products with any inputs fit in 16 bits. The kernels then
 * widen their sums less often. That takes about half a bit from each weight.
 *
 * Of each DEPTH_UNIT weights,
 *     AVX2 sums weights 2j, 2j + 1, 2j + 32 and 2j + 33, times inputs from 0 to 255;
 *     NEON sums weights j, j + 8, ... j + 56, times inputs from -127 to 127.
 * Both bounds are kept everywhere, so that both give the same results.
 */
#include <stdlib.h>

#include "steps.h"

/* 32767 over the largest input, less the half that rounding may add to each weight. */
enum { MOST_OF_FOUR = 128 - 2, MOST_OF_EIGHT = 258 - 4, HALF = DEPTH_UNIT / 2 };

static int16_t larger(int16_t a, int16_t b) { return a > b ? a : b; }

/* The largest factor, up to 1, with which a row keeps the bounds. */
static float factor_for(const int8_t *row, uint32_t depth) {
    int16_t fours[HALF] = {0}, eights[8] = {0}, worst_four = MOST_OF_FOUR, worst_eight = MOST_OF_EIGHT;
    for (const int8_t *unit = row; unit < row + depth; unit += DEPTH_UNIT) {
        int16_t sizes[HALF + 1] = {0}, sums[HALF + 1] = {0};
        for (int i = 0; i < HALF; i++) {
            sizes[i] = abs(unit[i]) + abs(unit[HALF + i]);
            sums[i] = unit[i] + unit[HALF + i];
        }
        /* The positive weights' total or the negative ones', whichever is larger. Only even entries are groups. */
        for (int i = 0; i < HALF; i++)
            fours[i] = larger(fours[i], (int16_t)(sizes[i] + sizes[i + 1] + abs((int16_t)(sums[i] + sums[i + 1]))) >> 1);
        for (int j = 0; j < 8; j++) eights[j] = larger(eights[j], sizes[j] + sizes[j + 8] + sizes[j + 16] + sizes[j + 24]);
    }
    for (int j = 0; j < HALF; j += 2) worst_four = larger(worst_four, fours[j]);
    for (int j = 0; j < 8; j++) worst_eight = larger(worst_eight, eights[j]);
    const float for_four = (float)MOST_OF_FOUR / worst_four, for_eight = (float)MOST_OF_EIGHT / worst_eight;
    return for_four < for_eight ? for_four : for_eight;
}

/* `factors` gets what each row was multiplied by. */
EXPORT void edgestt_give_headroom(const int8_t *restrict weights, uint32_t outputs, uint32_t depth,
                                  int8_t *restrict scaled, float *factors) {
    for (size_t output = 0; output < outputs; output++, weights += depth, scaled += depth) {
        const int16_t in_256ths = (int16_t)(256 * factor_for(weights, depth) - 1) | 1; /* Odd, so that few are ties. */
        for (size_t i = 0; i < depth; i++) scaled[i] = (int16_t)(weights[i] * in_256ths + 128) >> 8;
        factors[output] = in_256ths / 256.0f;
    }
}

/* Reorders weights, in place, for x86 and for ARM's dot products, so
 * that each lane of a vector is one output, and holds a word of four inputs' weights.
 * A group's words from the first half of a unit take turns with its words from the second half. */
EXPORT void edgestt_interleave(int8_t *weights, uint32_t outputs, uint32_t depth) {
    for (size_t first = 0; first < outputs; first += GROUP_OUTPUTS) {
        int8_t group[GROUP_OUTPUTS][depth];
        memcpy(group, weights, sizeof group);
        for (size_t unit = 0; unit < depth; unit += DEPTH_UNIT)
            for (size_t word = unit; word < unit + DEPTH_UNIT / 2; word += WORD)
                for (size_t half = 0; half < DEPTH_UNIT; half += DEPTH_UNIT / 2)
                    for (size_t output = 0; output < GROUP_OUTPUTS; output++, weights += WORD)
                        memcpy(weights, &group[output][word + half], WORD);
    }
}
