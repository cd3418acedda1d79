#if defined(__x86_64__)
#pragma GCC target("avx2,fma")
#include <immintrin.h>

#define LANES 8
#define HAS_OWN_COMPARISONS
#define LARGER _mm256_max_ps
#define SMALLER _mm256_min_ps
#define QUOTIENT _mm256_div_ps
#include "worker.h"

INLINE __m256i bytes(const int8_t *at) { return _mm256_loadu_si256((const __m256i *)at); }

/* Four rows by two outputs. The instruction that multiplies pairs wants one side unsigned, so each weight's sign is
 * moved to its input. A pair's sum is at most 2 * 128 * 127, which fits in 16 bits. */
INLINE void tile(const int8_t *rows, const int8_t *weights, size_t depth, int32_t *sums) {
    const __m256i ones = _mm256_set1_epi16(1);
    __m256i totals[TILE][2] = {0};
    for (size_t i = 0; i < depth; i += sizeof(__m256i)) {
        __builtin_prefetch(weights + 2 * i + 8 * depth);
#pragma GCC unroll 2
        for (int output = 0; output < 2; output++) {
            __m256i signs = bytes(weights + output * depth + i), sizes = _mm256_abs_epi8(signs);
#pragma GCC unroll 4
            for (int row = 0; row < TILE; row++) {
                __m256i pairs = _mm256_maddubs_epi16(sizes, _mm256_sign_epi8(bytes(rows + row * depth + i), signs));
                totals[row][output] = _mm256_add_epi32(totals[row][output], _mm256_madd_epi16(pairs, ones));
                __asm__("" : "+x"(totals[row][output])); /* Or GCC copies each total in each turn. */
            }
        }
    }
    for (int row = 0; row < TILE; row += 2) {
        __m256i halves = _mm256_hadd_epi32(_mm256_hadd_epi32(totals[row][0], totals[row][1]),
                                           _mm256_hadd_epi32(totals[row + 1][0], totals[row + 1][1]));
        __m128i four = _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
        _mm_storel_epi64((__m128i *)(sums + row * BLOCK_OUTPUTS), four);
        _mm_storel_epi64((__m128i *)(sums + (row + 1) * BLOCK_OUTPUTS), _mm_unpackhi_epi64(four, four));
    }
}

EXPORT void edgestt_sums_avx2(const int8_t *rows, uint32_t row_count, const int8_t *weights, uint32_t output_count,
                              uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    for (size_t output = 0; output < output_count; output += 2)
        for (size_t row = 0; row < row_count; row += TILE)
            tile(rows + row * depth, weights + output * depth, depth, &sums[row][output]);
}

EXPORT void edgestt_worker_avx2(const void *task, uint32_t item) { work_on(task, item, edgestt_sums_avx2); }
#endif
