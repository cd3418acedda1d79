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

EXPORT void edgestt_worker_plain(const void *task, uint32_t item) { work_on(task, item, edgestt_sums_plain); }
