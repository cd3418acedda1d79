/* Products of signed bytes. The instruction that multiplies pairs wants one side unsigned, so that side's signs are
 * moved to the other. Flipping bits does that without the multipliers' ports, but gives -x - 1. So the sums fall short,
 * by the sizes of the first side's negative bytes. */
#pragma once

#include <immintrin.h>

#include "common.h"

static inline __m256i bytes(const int8_t *at) { return _mm256_loadu_si256((const __m256i *)at); }

static inline __m256i add_short_products(__m256i totals, __m256i first, __m256i second) {
    const __m256i flipped = second ^ _mm256_cmpgt_epi8(_mm256_setzero_si256(), first);
    const __m256i pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(first), flipped);
    return _mm256_add_epi32(totals, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
}

/* Totals that begin as this end up exact, once their lanes are summed. */
static inline __m256i shortfall(const int8_t *first, size_t depth) {
    const __m256i zeros = _mm256_setzero_si256();
    __m256i totals = zeros;
    for (size_t i = 0; i < depth; i += sizeof(__m256i)) {
        const __m256i sizes = _mm256_sub_epi8(zeros, _mm256_min_epi8(bytes(first + i), zeros));
        totals = _mm256_add_epi32(totals, _mm256_sad_epu8(sizes, zeros));
    }
    return totals;
}
