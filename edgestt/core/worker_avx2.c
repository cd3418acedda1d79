#if defined(__x86_64__)
#pragma GCC target("avx2,fma")
#include <immintrin.h>

#define LANES 8
#define HAS_OWN_COMPARISONS
#define LARGER _mm256_max_ps
#define SMALLER _mm256_min_ps
#define QUOTIENT _mm256_div_ps
#include "worker.h"
#include "worker_avx2.h"

INLINE __m256i bytes(const int8_t *at) { return _mm256_loadu_si256((const __m256i *)at); }

/* Neighbours' sums, those of `a` and `b` in turn. Unlike `hadd`, this is quick on every make of processor. */
INLINE __m256i folded(__m256i a, __m256i b) {
    return _mm256_add_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
}

INLINE void store_sums(__m256i totals[TILE][2], int32_t *sums) {
    for (int row = 0; row < TILE; row += 2) {
        __m256i upper = folded(totals[row][0], totals[row][1]), lower = folded(totals[row + 1][0], totals[row + 1][1]);
        __m256i halves = _mm256_add_epi32(_mm256_unpacklo_epi64(upper, lower), _mm256_unpackhi_epi64(upper, lower));
        __m128i four = _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
        _mm_storel_epi64((__m128i *)(sums + row * BLOCK_OUTPUTS), four);
        _mm_storeh_pi((__m64 *)(sums + (row + 1) * BLOCK_OUTPUTS), _mm_castsi128_ps(four));
    }
}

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
    store_sums(totals, sums);
}

EXPORT void edgestt_sums_avx2(const int8_t *rows, uint32_t row_count, const int8_t *weights, uint32_t output_count,
                              uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    for (size_t output = 0; output < output_count; output += 2)
        for (size_t row = 0; row < row_count; row += TILE)
            tile(rows + row * depth, weights + output * depth, depth, &sums[row][output]);
}

enum { PREFETCH_BYTES = 2048 };

INLINE __m256i word_in_every_lane(const int8_t *at) { return _mm256_set1_epi32(load_u32((const uint8_t *)at)); }

/* Reorders weights, in place, so that each lane of a vector is one output, and holds a word of four inputs' weights.
 * A group's words from the first half of a unit take turns with its words from the second half. */
EXPORT void edgestt_interleave_avx2(int8_t *weights, uint32_t outputs, uint32_t depth) {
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

/* Four rows by sixteen outputs. The inputs are unsigned, and the interleaved weights have headroom for four products. */
INLINE void headroom_tile(const int8_t *rows, const int8_t *weights, size_t depth, int32_t *sums) {
    const __m256i ones = _mm256_set1_epi16(1);
    __m256i totals[TILE][2] = {0};
    for (const int8_t *unit = rows; unit < rows + depth; unit += DEPTH_UNIT)
#pragma GCC unroll 8
        for (size_t word = 0; word < DEPTH_UNIT / 2; word += WORD, weights += 4 * sizeof(__m256i)) {
            __builtin_prefetch(weights + PREFETCH_BYTES);
            __builtin_prefetch(weights + PREFETCH_BYTES + 64);
            const __m256i halves[2][2] = {{bytes(weights), bytes(weights + 64)}, {bytes(weights + 32), bytes(weights + 96)}};
#pragma GCC unroll 4
            for (int row = 0; row < TILE; row++) {
                const __m256i low = word_in_every_lane(unit + row * depth + word);
                const __m256i high = word_in_every_lane(unit + row * depth + word + DEPTH_UNIT / 2);
#pragma GCC unroll 2
                for (int n = 0; n < 2; n++) {
                    __m256i fours = _mm256_add_epi16(_mm256_maddubs_epi16(low, halves[n][0]), _mm256_maddubs_epi16(high, halves[n][1]));
                    totals[row][n] = _mm256_add_epi32(totals[row][n], _mm256_madd_epi16(fours, ones));
                    __asm__("" : "+x"(totals[row][n]) :: "memory");
                }
            }
        }
    for (int row = 0; row < TILE; row++)
        for (int n = 0; n < 2; n++) _mm256_storeu_si256((__m256i *)(sums + row * BLOCK_OUTPUTS) + n, totals[row][n]);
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
    for (size_t unit = 0; unit < depth; unit += ROUGH_UNIT) {
        __builtin_prefetch(weights + unit / 2 + 4 * depth);
#pragma GCC unroll 2
        for (int output = 0; output < 2; output++) {
            __m256i packed = bytes(weights + (output * depth + unit) / 4);
#pragma GCC unroll 4
            for (int field = 0; field < 4; field++) {
                __m256i codes = _mm256_and_si256(_mm256_srli_epi16(packed, 2 * field), _mm256_set1_epi8(3));
#pragma GCC unroll 4
                for (int row = 0; row < TILE; row++) {
                    __m256i pairs = _mm256_maddubs_epi16(codes, bytes(rows + row * depth + unit + field * sizeof codes));
                    totals[row][output] = _mm256_add_epi16(totals[row][output], pairs);
                    __asm__("" : "+x"(totals[row][output]) :: "memory"); /* Or GCC keeps the rows, and spills them. */
                }
            }
        }
    }
    for (int row = 0; row < TILE; row++)
        for (int output = 0; output < 2; output++)
            totals[row][output] = _mm256_madd_epi16(totals[row][output], _mm256_set1_epi16(1));
    store_sums(totals, sums);
}

EXPORT void edgestt_rough_sums_avx2(const int8_t *rows, uint32_t row_count, const int8_t *weights, uint32_t output_count,
                                    uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    for (size_t output = 0; output < output_count; output += 2)
        for (size_t row = 0; row < row_count; row += TILE)
            rough_tile(rows + row * depth, weights + output * depth / 4, depth, &sums[row][output]);
}

EXPORT void edgestt_worker_avx2(const void *task, uint32_t item) {
    work_on(task, item, (IntegerKernels){edgestt_sums_avx2, edgestt_headroom_sums_avx2, edgestt_rough_sums_avx2, 128});
}
#endif
