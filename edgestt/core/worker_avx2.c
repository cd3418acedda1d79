#if defined(__x86_64__)
#pragma GCC target("avx2,fma")
#include <immintrin.h>

#define LANES 8
#define HAS_OWN_COMPARISONS
#define LARGER _mm256_max_ps
#define SMALLER _mm256_min_ps
#define QUOTIENT _mm256_div_ps
#include "signed_avx2.h"
#include "worker.h"
#include "worker_avx2.h"

/* Four rows by two outputs. A pair's sum is at most 2 * 128 * 128 in size, which fits in 16 bits. */
INLINE void tile(const int8_t *rows, const int8_t *weights, size_t depth, const __m256i shortfalls[2], int32_t *sums) {
    __m256i totals[TILE][2];
    UNROLLED for (int n = 0; n < 2 * TILE; n++) totals[n / 2][n % 2] = shortfalls[n % 2];
    for (size_t i = 0; i < depth; i += sizeof(__m256i)) {
        __builtin_prefetch(weights + 2 * i + 8 * depth);
        UNROLLED for (int output = 0; output < 2; output++) {
            const __m256i own = bytes(weights + output * depth + i);
            UNROLLED for (int row = 0; row < TILE; row++) {
                totals[row][output] = add_short_products(totals[row][output], own, bytes(rows + row * depth + i));
                __asm__("" : "+x"(totals[row][output])); /* Or GCC copies each total in each turn. */
            }
        }
    }
    store_sums(totals, sums);
}

EXPORT void edgestt_sums_avx2(const int8_t *rows, uint32_t row_count, const int8_t *weights, uint32_t output_count,
                              uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    for (size_t output = 0; output < output_count; output += 2, weights += 2 * depth) {
        const __m256i shortfalls[2] = {shortfall(weights, depth), shortfall(weights + depth, depth)};
        for (size_t row = 0; row < row_count; row += TILE) tile(rows + row * depth, weights, depth, shortfalls, &sums[row][output]);
    }
}

enum { PREFETCH_BYTES = 2048 };

INLINE __m256i word_in_every_lane(const int8_t *at) { return _mm256_set1_epi32(load_u32((const uint8_t *)at)); }

/* Four rows by sixteen outputs. The inputs are unsigned, and the interleaved weights have headroom for four products. */
INLINE void headroom_tile(const int8_t *rows, const int8_t *weights, size_t depth, int32_t *sums) {
    const __m256i ones = _mm256_set1_epi16(1);
    __m256i totals[TILE][2] = {0};
    for (const int8_t *unit = rows; unit < rows + depth; unit += DEPTH_UNIT)
#pragma GCC unroll 8
        for (size_t word = 0; word < DEPTH_UNIT / 2; word += WORD, weights += 4 * sizeof(__m256i)) {
            __builtin_prefetch(weights + PREFETCH_BYTES);
            __builtin_prefetch(weights + PREFETCH_BYTES + 64);
            UNROLLED for (int row = 0; row < TILE; row++) {
                const __m256i low = word_in_every_lane(unit + row * depth + word);
                const __m256i high = word_in_every_lane(unit + row * depth + word + DEPTH_UNIT / 2);
                __m256i lows[2], highs[2];
                UNROLLED for (int n = 0; n < 2; n++) lows[n] = _mm256_maddubs_epi16(low, bytes(weights + 32 * n));
                UNROLLED for (int n = 0; n < 2; n++) highs[n] = _mm256_maddubs_epi16(high, bytes(weights + 64 + 32 * n));
                UNROLLED for (int n = 0; n < 2; n++)
                    totals[row][n] = _mm256_add_epi32(totals[row][n], _mm256_madd_epi16(_mm256_add_epi16(lows[n], highs[n]), ones));
                __asm__("" : "+x"(totals[row][0]), "+x"(totals[row][1])); /* Or GCC reorders the sums, and spills them. */
            }
        }
    UNROLLED for (int row = 0; row < TILE; row++)
        UNROLLED for (int n = 0; n < 2; n++) _mm256_storeu_si256((__m256i *)(sums + row * BLOCK_OUTPUTS) + n, totals[row][n]);
}

EXPORT void edgestt_headroom_sums_avx2(const int8_t *rows, uint32_t row_count, const int8_t *weights,
                                       uint32_t output_count, uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    for (size_t output = 0; output < output_count; output += GROUP_OUTPUTS)
        for (size_t row = 0; row < row_count; row += TILE)
            headroom_tile(rows + row * depth, weights + output * depth, depth, &sums[row][output]);
}

/* Codes are unsigned and small, so up to a depth of 1280 the totals fit in 16 bits. */
INLINE void rough_tile(const int8_t *rows, const int8_t *weights, size_t depth, int32_t *sums) {
    __m256i totals[TILE][2] = {0};
    for (const int8_t *unit = rows; unit < rows + depth; unit += ROUGH_UNIT, weights += ROUGH_UNIT / 4) {
        __builtin_prefetch(weights + (unit - rows) / 4 + PREFETCH_BYTES);
        const __m256i packed[2] = {bytes(weights), bytes(weights + depth / 4)};
        UNROLLED for (int field = 0; field < 4; field++) {
            __m256i codes[2];
            UNROLLED for (int n = 0; n < 2; n++) codes[n] = _mm256_srli_epi16(packed[n], 2 * field) & _mm256_set1_epi8(3);
            UNROLLED for (int row = 0; row < TILE; row++) {
                const __m256i inputs = bytes(unit + row * depth + field * sizeof inputs);
                UNROLLED for (int n = 0; n < 2; n++)
                    totals[row][n] = _mm256_add_epi16(totals[row][n], _mm256_maddubs_epi16(codes[n], inputs));
                __asm__("" : "+x"(totals[row][0]), "+x"(totals[row][1])); /* Or GCC reorders the sums, and spills them. */
            }
        }
    }
    UNROLLED for (int n = 0; n < 2 * TILE; n++)
        totals[n / 2][n % 2] = _mm256_madd_epi16(totals[n / 2][n % 2], _mm256_set1_epi16(1));
    store_sums(totals, sums);
}

EXPORT void edgestt_rough_sums_avx2(const int8_t *rows, uint32_t row_count, const int8_t *weights, uint32_t output_count,
                                    uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    for (size_t row = 0; row < row_count; row += TILE)
        for (size_t output = 0; output < output_count; output += 2)
            rough_tile(rows + row * depth, weights + output * depth / 4, depth, &sums[row][output]);
}

/* Codes are unsigned, and sixteen of their products fit in 16 bits. Meanwhile `later` is fetched. */
INLINE void four_bit_tile(const int8_t *rows, const int8_t *weights, size_t depth, int32_t *sums, const int8_t *later) {
    const __m256i low_bits = _mm256_set1_epi8(15);
    __m256i totals[TILE][2] = {0};
    for (size_t start = 0; start < depth; start += FOUR_BIT_DEPTH, later += 64) {
        __m256i narrow[TILE][2] = {0};
        _mm_prefetch(later, _MM_HINT_T1);
#pragma GCC unroll 4
        for (size_t part = 0; part < FOUR_BIT_DEPTH / 2; part += sizeof(__m256i)) {
            const __m256i packed[2] = {bytes(weights + start / 2 + part), bytes(weights + (depth + start) / 2 + part)};
            const size_t first = start + part / (FOUR_BIT_UNIT / 2) * FOUR_BIT_UNIT + part % (FOUR_BIT_UNIT / 2);
#pragma GCC unroll 2
            for (int half = 0; half < 2; half++) {
                __m256i codes[2];
                for (int n = 0; n < 2; n++) codes[n] = (half ? _mm256_srli_epi16(packed[n], 4) : packed[n]) & low_bits;
#pragma GCC unroll 4
                for (int row = 0; row < TILE; row++) {
                    __m256i inputs = bytes(rows + row * depth + first + half * FOUR_BIT_UNIT / 2);
                    __asm__ volatile("" : "+x"(inputs)); /* Or GCC loads them for each output. */
#pragma GCC unroll 2
                    for (int n = 0; n < 2; n++) {
                        narrow[row][n] = _mm256_add_epi16(narrow[row][n], _mm256_maddubs_epi16(codes[n], inputs));
                        __asm__ volatile("" : "+x"(narrow[row][n]));
                    }
                }
            }
        }
        for (int row = 0; row < TILE; row++)
            for (int n = 0; n < 2; n++)
                totals[row][n] = _mm256_add_epi32(totals[row][n], _mm256_madd_epi16(narrow[row][n], _mm256_set1_epi16(1)));
        __asm__("" : "+m"(totals)); /* The registers are needed for the rest. */
    }
    store_sums(totals, sums);
}

/* Four rows stay in the first cache while the weights pass. The tiles take turns to fetch those of the next block. */
EXPORT void edgestt_four_bit_sums_avx2(const int8_t *rows, uint32_t row_count, const int8_t *weights,
                                       uint32_t output_count, uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    const int8_t *later = weights + (size_t)output_count * depth / 2;
    for (size_t row = 0; row < row_count; row += TILE)
        for (size_t output = 0; output < output_count; output += 2, later += depth / 4)
            four_bit_tile(rows + row * depth, weights + output * depth / 2, depth, &sums[row][output], later);
}

EXPORT void edgestt_worker_avx2(const void *task, uint32_t item) {
    const IntegerKernels kernels = {
        edgestt_sums_avx2, edgestt_headroom_sums_avx2, edgestt_rough_sums_avx2, edgestt_four_bit_sums_avx2, 128, 0};
    work_on(task, item, kernels);
}
#endif
