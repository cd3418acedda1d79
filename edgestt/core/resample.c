/* The inner loop of audio/resample.py. NumPy would first copy each output's samples and its filter. */
#include "common.h"

enum { PARTIAL_SUMS = 8 }; /* The compiler may not reorder one sum of floats, and so could not vectorise it. */

static float dot_product(const float *a, const float *b, size_t count) {
    float sums[PARTIAL_SUMS] = {0}, total = 0;
    size_t i = 0;
    for (; i + PARTIAL_SUMS <= count; i += PARTIAL_SUMS)
        for (int j = 0; j < PARTIAL_SUMS; j++) sums[j] += a[i + j] * b[i + j];
    for (; i < count; i++) total += a[i] * b[i];
    for (int j = 0; j < PARTIAL_SUMS; j++) total += sums[j];
    return total;
}

/* `filters` is [phase][taps]. Output n is the filter of phases[n] times the samples from starts[n] on. */
EXPORT void edgestt_polyphase(const float *samples, const float *filters, uint32_t taps, const int64_t *starts,
                              const int64_t *phases, uint32_t count, float *output) {
    for (uint32_t n = 0; n < count; n++) output[n] = dot_product(samples + starts[n], filters + phases[n] * taps, taps);
}
