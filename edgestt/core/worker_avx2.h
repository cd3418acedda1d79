/* What the AVX-512 worker shares with the AVX2 one. */
#pragma once

#include <immintrin.h>

#include "steps.h"
#include "vectors.h"

EXPORT IntegerKernel edgestt_sums_avx2, edgestt_rough_sums_avx2;
EXPORT Worker edgestt_worker_avx2;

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
