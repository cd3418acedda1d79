/* For x86 processors with AVX-512 and its int8 dot products, VNNI. The results are AVX2's, to the bit. */
#if defined(__x86_64__)
#pragma GCC target("avx512f,avx512bw,avx512vl,avx512dq,avx512vnni,fma")
#include <immintrin.h>

#define LANES 16
#define HAS_OWN_COMPARISONS
#define LARGER _mm512_max_ps
#define SMALLER _mm512_min_ps
#define QUOTIENT _mm512_div_ps
#include "worker.h"
#include "worker_avx2.h"

enum { GROUPS = BLOCK_OUTPUTS / GROUP_OUTPUTS };

/* Four rows by a whole block of outputs. Meanwhile `later` is fetched, at a quarter of the pace of the weights. */
INLINE void headroom_tile(const int8_t *rows, const int8_t *weights, size_t depth, int32_t *sums, const int8_t *later) {
    __m512i totals[TILE][GROUPS] = {0};
    for (const int8_t *unit = rows; unit < rows + depth; unit += DEPTH_UNIT)
        for (size_t word = 0; word < DEPTH_UNIT / 2; word += WORD)
#pragma GCC unroll 2
            for (size_t half = 0; half < DEPTH_UNIT; half += DEPTH_UNIT / 2) {
                __m512i groups[GROUPS];
                for (size_t n = 0; n < GROUPS; n++) groups[n] = _mm512_loadu_si512(weights + n * GROUP_OUTPUTS * depth);
#pragma GCC unroll 4
                for (size_t row = 0; row < TILE; row++) {
                    const __m512i inputs = _mm512_set1_epi32(load_u32((const uint8_t *)unit + row * depth + word + half));
#pragma GCC unroll 4
                    for (size_t n = 0; n < GROUPS; n++) /* With the intrinsic, GCC copies each total in each turn. */
                        __asm__("vpdpbusd %2, %1, %0" : "+v"(totals[row][n]) : "v"(inputs), "v"(groups[n]));
                }
                _mm_prefetch(later, _MM_HINT_T1);
                later += sizeof(__m512i);
                weights += sizeof(__m512i);
            }
    for (size_t row = 0; row < TILE; row++)
        for (size_t n = 0; n < GROUPS; n++) _mm512_storeu_si512(sums + row * BLOCK_OUTPUTS + n * LANES, totals[row][n]);
}

/* The first tile waits for the weights to come from memory. So the tiles take turns to fetch those of the next block. */
EXPORT void edgestt_headroom_sums_avx512(const int8_t *rows, uint32_t row_count, const int8_t *weights,
                                         uint32_t output_count, uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    const int8_t *next_block = weights + (size_t)output_count * depth;
    for (size_t row = 0; row < row_count; row += TILE)
        headroom_tile(rows + row * depth, weights, depth, sums[row], next_block + row / TILE % GROUPS * GROUP_OUTPUTS * depth);
}

/* Four rows by four outputs. Meanwhile `later` is fetched. */
INLINE void four_bit_tile(const int8_t *rows, const int8_t *weights, size_t depth, int32_t *sums, const int8_t *later) {
    const __m512i low_bits = _mm512_set1_epi8(15);
    __m512i totals[TILE][TILE] = {0};
    for (size_t unit = 0; unit < depth; unit += FOUR_BIT_UNIT, later += 64) {
        _mm_prefetch(later, _MM_HINT_T1);
        __m512i packed[TILE];
        for (size_t n = 0; n < TILE; n++) packed[n] = _mm512_loadu_si512(weights + (n * depth + unit) / 2);
#pragma GCC unroll 2
        for (size_t half = 0; half < 2; half++) {
            __m512i codes[TILE];
            for (size_t n = 0; n < TILE; n++) codes[n] = (half ? _mm512_srli_epi16(packed[n], 4) : packed[n]) & low_bits;
#pragma GCC unroll 4
            for (size_t row = 0; row < TILE; row++) {
                const __m512i inputs = _mm512_loadu_si512(rows + row * depth + unit + half * FOUR_BIT_UNIT / 2);
#pragma GCC unroll 4
                for (size_t n = 0; n < TILE; n++) __asm__("vpdpbusd %2, %1, %0" : "+v"(totals[row][n]) : "v"(codes[n]), "v"(inputs));
            }
        }
    }
    for (size_t first = 0; first < TILE; first += 2) {
        __m256i halves[TILE][2];
        for (size_t row = 0; row < TILE; row++)
            for (size_t n = 0; n < 2; n++) {
                const __m512i total = totals[row][first + n];
                halves[row][n] = _mm256_add_epi32(_mm512_castsi512_si256(total), _mm512_extracti64x4_epi64(total, 1));
            }
        store_sums(halves, sums + first);
    }
}

EXPORT void edgestt_four_bit_sums_avx512(const int8_t *rows, uint32_t row_count, const int8_t *weights,
                                         uint32_t output_count, uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    const int8_t *later = weights + (size_t)output_count * depth / 2;
    for (size_t row = 0; row < row_count; row += TILE)
        for (size_t output = 0; output < output_count; output += TILE, later += depth / 2)
            four_bit_tile(rows + row * depth, weights + output * depth / 2, depth, &sums[row][output], later);
}

EXPORT void edgestt_worker_avx512(const void *subject, uint32_t item) {
    const Task *task = subject;
    if (task->step->kind == STEP_NORM) return edgestt_worker_avx2(task, item); /* More lanes would round otherwise. */
    const IntegerKernels kernels = {
        edgestt_sums_avx2, edgestt_headroom_sums_avx512, edgestt_rough_sums_avx2, edgestt_four_bit_sums_avx512, 128, 0};
    work_on(task, item, kernels);
}
#endif
