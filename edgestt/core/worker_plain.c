#define LANES 4
#include "worker.h"

EXPORT void edgestt_sums_plain(const int8_t *rows, uint32_t row_count, const int8_t *weights, uint32_t output_count,
                               uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    for (size_t output = 0; output < output_count; output++)
        for (size_t row = 0; row < row_count; row++) {
            int32_t sum = 0;
            for (size_t i = 0; i < depth; i++) sum += rows[row * depth + i] * weights[output * depth + i];
            sums[row][output] = sum;
        }
}

EXPORT void edgestt_rough_sums_plain(const int8_t *rows, uint32_t row_count, const int8_t *weights, uint32_t output_count,
                                     uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    for (size_t output = 0; output < output_count; output++)
        for (size_t row = 0; row < row_count; row++) {
            int32_t sum = 0;
            for (size_t unit = 0; unit < depth; unit += ROUGH_UNIT)
                for (size_t field = 0; field < 4; field++)
                    for (size_t j = 0; j < ROUGH_UNIT / 4; j++) {
                        int code = (uint8_t)weights[(output * depth + unit) / 4 + j] >> 2 * field & 3;
                        sum += rows[row * depth + unit + field * ROUGH_UNIT / 4 + j] * code;
                    }
            sums[row][output] = sum;
        }
}

EXPORT void edgestt_four_bit_sums_plain(const int8_t *rows, uint32_t row_count, const int8_t *weights,
                                        uint32_t output_count, uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    for (size_t output = 0; output < output_count; output++)
        for (size_t row = 0; row < row_count; row++) {
            int32_t sum = 0;
            for (size_t unit = 0; unit < depth; unit += FOUR_BIT_UNIT) {
                const uint8_t *codes = (const uint8_t *)weights + (output * depth + unit) / 2;
                const int8_t *inputs = rows + row * depth + unit;
                for (size_t j = 0; j < FOUR_BIT_UNIT / 2; j++)
                    sum += inputs[j] * (codes[j] & 15) + inputs[FOUR_BIT_UNIT / 2 + j] * (codes[j] >> 4);
            }
            sums[row][output] = sum;
        }
}

EXPORT void edgestt_worker_plain(const void *task, uint32_t item) {
    const IntegerKernels kernels = {
        edgestt_sums_plain, edgestt_sums_plain, edgestt_rough_sums_plain, edgestt_four_bit_sums_plain, 0, 0};
    work_on(task, item, kernels);
}
