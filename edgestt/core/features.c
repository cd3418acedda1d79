/* The steps before and after a spectrogram's FFT. On a live window's small arrays, NumPy is slow at them. */
#include <math.h>

#include "common.h"

/* A sparse matrix, band by band: band n has the `bins` and `weights` from starts[n] up to starts[n + 1]. */
typedef struct {
    const uint32_t *starts, *bins;
    const float *weights;
    uint32_t bands, width;
} FilterBank;

EXPORT void edgestt_filter_bank(const FilterBank *bank, const float *spectra, uint32_t count, float *output) {
    for (const float *spectrum = spectra; spectrum < spectra + (size_t)count * bank->width; spectrum += bank->width)
        for (uint32_t band = 0; band < bank->bands; band++) {
            float sum = 0;
            for (uint32_t i = bank->starts[band]; i < bank->starts[band + 1]; i++)
                sum += spectrum[bank->bins[i]] * bank->weights[i];
            *output++ = sum;
        }
}

/* The rest is Whisper's log-mel. */
enum { FFT_SIZE = 400, BINS = FFT_SIZE / 2 + 1, HOP = 160, BANDS = 80, PARTIAL_SUMS = 8, LONGEST_RUN = 128 };

/* Pairwise summation, in NumPy's order. `count` is a multiple of PARTIAL_SUMS. */
static float sum_of(const float *values, uint32_t count) {
    if (count > LONGEST_RUN) {
        const uint32_t half = count / 2 / PARTIAL_SUMS * PARTIAL_SUMS;
        return sum_of(values, half) + sum_of(values + half, count - half);
    }
    float sums[PARTIAL_SUMS] = {0};
    for (uint32_t i = 0; i < count; i += PARTIAL_SUMS)
        for (int j = 0; j < PARTIAL_SUMS; j++) sums[j] += values[i + j];
    return ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
}

/* `frames` is [count][FFT_SIZE]. Each loses its mean. */
EXPORT void edgestt_windowed_frames(const float *samples, const float *window, uint32_t count, float *restrict frames) {
    for (uint32_t frame = 0; frame < count; frame++, samples += HOP, frames += FFT_SIZE) {
        const float mean = sum_of(samples, FFT_SIZE) / FFT_SIZE;
        for (int i = 0; i < FFT_SIZE; i++) frames[i] = (samples[i] - mean) * window[i];
    }
}

/* Levels are log10 of power. Each window's peak is moved to that of ordinary speech, so the recording's gain does not
 * matter, but by at most 40 dB, so that a silent room is not raised to a roar. */
static const float SILENT_POWER = 1e-20f, RANGE = 8, USUAL_PEAK = 1, QUIETEST_PEAK = -3, LOUDEST_ABOVE_PEAK = 1.5f;
/* A beep fills few bands and a thump few spectra, so neither sets the peak: it lies at most HEADROOM above what so
 * many bands reach in so many spectra. */
enum { BROAD_BANDS = 8, LASTING_SPECTRA = 15 };
static const float HEADROOM = 2.5f;

/* `highest` holds the `kept` highest of the `seen` values so far, in falling order. */
static void keep_if_high(float *highest, uint32_t kept, uint32_t seen, float value) {
    if (seen >= kept && value <= highest[kept - 1]) return;
    uint32_t place = seen < kept ? seen : kept - 1;
    for (; place && highest[place - 1] < value; place--) highest[place] = highest[place - 1];
    highest[place] = value;
}

static float peak_of(const float *levels, uint32_t count) {
    float highest = -INFINITY, lasting[LASTING_SPECTRA] = {0};
    for (uint32_t spectrum = 0; spectrum < count; spectrum++, levels += BANDS) {
        float broad[BROAD_BANDS];
        for (uint32_t band = 0; band < BANDS; band++) keep_if_high(broad, BROAD_BANDS, band, levels[band]);
        keep_if_high(lasting, LASTING_SPECTRA, spectrum, broad[BROAD_BANDS - 1]);
        highest = fmaxf(highest, broad[0]);
    }
    return fminf(highest, lasting[(count < LASTING_SPECTRA ? count : LASTING_SPECTRA) - 1] + HEADROOM);
}

/* From one or more `spectra` [BINS][real, imaginary] to `levels` [BANDS] on Whisper's scale. Returns their own peak. */
EXPORT float edgestt_log_mel(const FilterBank *bank, const float *spectra, uint32_t count, float earlier_peak,
                             float *levels) {
    const size_t size = (size_t)count * BANDS;
    for (size_t spectrum = 0; spectrum < count; spectrum++, spectra += 2 * BINS) {
        float power[BINS];
        for (int bin = 0; bin < BINS; bin++)
            power[bin] = spectra[2 * bin] * spectra[2 * bin] + spectra[2 * bin + 1] * spectra[2 * bin + 1];
        edgestt_filter_bank(bank, power, 1, levels + spectrum * BANDS);
    }
    for (size_t i = 0; i < size; i++) levels[i] = log10f(levels[i] > SILENT_POWER ? levels[i] : SILENT_POWER);
    const float peak = peak_of(levels, count), reference = fmaxf(fmaxf(peak, QUIETEST_PEAK), earlier_peak);
    for (size_t i = 0; i < size; i++) {
        float level = levels[i] - reference;
        level = level < -RANGE ? -RANGE : level;
        level = level > LOUDEST_ABOVE_PEAK ? LOUDEST_ABOVE_PEAK : level;
        levels[i] = (level + USUAL_PEAK + 4) / 4;
    }
    return peak;
}
