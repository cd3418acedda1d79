#include "kernels.h"

#if defined(__x86_64__)
#pragma GCC target("avx2")
#include "signed_avx2.h"

/* Two inputs at a time: their entries are interleaved, so that one instruction multiplies and adds a pair.
 * That instruction wants unsigned weights, so the high halves are raised by 8, and lowered at the end. */
void edgestt_kernel_avx2(const uint8_t *panel, const uint16_t *columns, const int8_t *values, uint32_t count,
                         int32_t *sums) {
    const __m256i low_bits = _mm256_set1_epi8(15), sign_bit = _mm256_set1_epi8(-128);
    __m256i wide[8] = {0};
    __m128i raised_total = _mm_setzero_si128();
    for (uint32_t first = 0; first < count; first += GROUP) {
        __m256i narrow[4] = {0};
#pragma GCC unroll 2
        for (uint32_t i = first; i < first + GROUP; i += 2) {
            __m256i a = _mm256_loadu_si256((const __m256i *)(panel + columns[i] * ENTRY_BYTES));
            __m256i b = _mm256_loadu_si256((const __m256i *)(panel + columns[i + 1] * ENTRY_BYTES));
            __m256i pair = _mm256_set1_epi16((int16_t)load_u16((const uint8_t *)values + i));
            __m256i halves[2] = {_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)};
            for (int h = 0; h < 2; h++) {
                __m256i low = _mm256_and_si256(halves[h], low_bits);
                __m256i high = _mm256_srli_epi16(_mm256_xor_si256(halves[h], sign_bit), 4);
                high = _mm256_and_si256(high, low_bits);
                narrow[h] = _mm256_add_epi16(narrow[h], _mm256_maddubs_epi16(low, pair));
                narrow[2 + h] = _mm256_add_epi16(narrow[2 + h], _mm256_maddubs_epi16(high, pair));
            }
        }
        /* Unpacking works within each 128-bit lane: narrow[0] has positions 0..7 and 16..23. */
        for (int n = 0; n < 4; n++) {
            __m256i *lower = &wide[n / 2 * 4 + n % 2], *upper = lower + 2;
            *lower = _mm256_add_epi32(*lower, _mm256_cvtepi16_epi32(_mm256_castsi256_si128(narrow[n])));
            *upper = _mm256_add_epi32(*upper, _mm256_cvtepi16_epi32(_mm256_extracti128_si256(narrow[n], 1)));
        }
        __m128i raised = _mm_xor_si128(_mm_loadu_si128((const __m128i *)(values + first)), _mm_set1_epi8(-128));
        raised_total = _mm_add_epi64(raised_total, _mm_sad_epu8(raised, _mm_setzero_si128()));
    }
    int32_t total = _mm_cvtsi128_si32(raised_total) + _mm_extract_epi32(raised_total, 2) - 128 * (int32_t)count;
    for (int n = 0; n < 8; n++)
        _mm256_storeu_si256((__m256i *)sums + n, _mm256_sub_epi32(wide[n], _mm256_set1_epi32(n < 4 ? 0 : 8 * total)));
}

/* Eight outputs at a time. */
void edgestt_dense_kernel_avx2(const int8_t *weights, const int8_t *inputs, uint32_t depth, int32_t *sums) {
    const __m256i start = shortfall(inputs, depth);
    for (size_t first = 0; first < SUMS; first += 8, weights += 8 * depth) {
        __m256i totals[8] = {start, start, start, start, start, start, start, start};
        for (size_t i = 0; i < depth; i += sizeof(__m256i))
#pragma GCC unroll 8
            for (size_t n = 0; n < 8; n++) {
                totals[n] = add_short_products(totals[n], bytes(inputs + i), bytes(weights + n * depth + i));
                __asm__("" : "+x"(totals[n])); /* Or GCC copies each total in each turn. */
            }
        __m256i low = _mm256_hadd_epi32(_mm256_hadd_epi32(totals[0], totals[1]), _mm256_hadd_epi32(totals[2], totals[3]));
        __m256i high = _mm256_hadd_epi32(_mm256_hadd_epi32(totals[4], totals[5]), _mm256_hadd_epi32(totals[6], totals[7]));
        __m256i eight = _mm256_add_epi32(_mm256_permute2x128_si256(low, high, 0x20), _mm256_permute2x128_si256(low, high, 0x31));
        _mm256_storeu_si256((__m256i *)(sums + first), eight);
    }
}
#endif
