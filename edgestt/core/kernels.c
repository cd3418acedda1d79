#include "kernels.h"

void edgestt_kernel_plain(const uint8_t *panel, const uint16_t *columns, const int8_t *values, uint32_t count,
                          int32_t *sums) {
    memset(sums, 0, SUMS * sizeof(int32_t));
    for (uint32_t first = 0; first < count; first += GROUP) {
        int16_t narrow[SUMS] = {0};
        for (uint32_t i = first; i < first + GROUP; i++) {
            const int8_t *entry = (const int8_t *)panel + columns[i] * ENTRY_BYTES;
            for (int j = 0; j < ENTRY_BYTES; j++) {
                narrow[j] += values[i] * (entry[j] & 15);
                narrow[ENTRY_BYTES + j] += values[i] * (entry[j] >> 4);
            }
        }
        for (int j = 0; j < SUMS; j++) sums[j] += narrow[j];
    }
}

void edgestt_dense_kernel_plain(const int8_t *weights, const int8_t *inputs, uint32_t depth, int32_t *sums) {
    for (size_t output = 0; output < SUMS; output++) {
        int32_t sum = 0;
        for (size_t i = 0; i < depth; i++) sum += weights[output * depth + i] * inputs[i];
        sums[output] = sum;
    }
}

#if defined(__aarch64__) || defined(__arm__)
#include <sys/auxv.h>
#endif

/* The name of the fastest kernel that this processor runs. It follows the build's ABI, not the kernel's. */
EXPORT const char *edgestt_best_kernel(void) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2")) return "avx2";
#elif defined(__aarch64__)
    return "neon";
#elif defined(__arm__)
    if (getauxval(AT_HWCAP) & HWCAP_ARM_NEON) return "neon";
#endif
    return "plain";
}

/* The same for steps.h, which also has workers for the dot products of ARM and of AVX-512. */
EXPORT const char *edgestt_best_worker(void) {
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("fma")) return "plain";
    if (__builtin_cpu_supports("avx512vnni")) return "avx512"; /* Each such processor has BW, DQ and VL too. */
#elif defined(__aarch64__)
    if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) return "sdot";
#endif
    return edgestt_best_kernel();
}
