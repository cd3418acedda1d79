/* The voice activity detector. features/voice.py says what it sees. */
#include <math.h>

#include "common.h"

enum { FRAMES = 4, BANDS = 16, FLOOR_BLOCKS = 24 };
#define LEAST_POWER 1e-10f /* About that of 16-bit rounding. */
static const uint32_t BAND_EDGES[BANDS + 1] = {2, 4, 6, 8, 10, 13, 16, 19, 23, 27, 32, 38, 45, 53, 61, 70, 80};

/* One stream's past. It begins as zeros. */
typedef struct {
    float powers[2][FRAMES][BANDS];    /* The last block but one, and the last. */
    float recent[FLOOR_BLOCKS][BANDS]; /* Each block's mean powers, in a ring. */
    uint32_t newest, count;
} VoiceHistory;

EXPORT uint32_t edgestt_voice_history_bytes(void) { return sizeof(VoiceHistory); }

static float band_power(const float *spectrum, uint32_t bins, int band) {
    float power = LEAST_POWER;
    for (uint32_t i = 2 * BAND_EDGES[band]; i < 2 * BAND_EDGES[band + 1] && i < 2 * bins; i++)
        power += spectrum[i] * spectrum[i];
    return power;
}

static void remember_block(VoiceHistory *history, const float *spectra, uint32_t bins) {
    memcpy(history->powers[0], history->powers[1], sizeof history->powers[0]);
    history->newest = history->count < FLOOR_BLOCKS ? history->count++ : (history->newest + 1) % FLOOR_BLOCKS;
    for (int band = 0; band < BANDS; band++) {
        float total = 0;
        for (int frame = 0; frame < FRAMES; frame++)
            total += history->powers[1][frame][band] = band_power(spectra + 2 * frame * bins, bins, band);
        history->recent[history->newest][band] = total / FRAMES;
    }
    if (history->count == 1) memcpy(history->powers[0], history->powers[1], sizeof history->powers[0]);
}

/* `spectra` are [block][frame][bin][real, imaginary], and `features` [block][2 * FRAMES][BANDS]. */
EXPORT void edgestt_voice_features(VoiceHistory *history, const float *spectra, uint32_t blocks, uint32_t bins,
                                   float (*features)[2][FRAMES][BANDS]) {
    for (size_t block = 0; block < blocks; block++) {
        remember_block(history, spectra + block * FRAMES * bins * 2, bins);
        for (int band = 0; band < BANDS; band++) {
            float floor = INFINITY;
            for (uint32_t i = 0; i < history->count; i++)
                floor = history->recent[i][band] < floor ? history->recent[i][band] : floor;
            for (int age = 0; age < 2; age++)
                for (int frame = 0; frame < FRAMES; frame++)
                    features[block][age][frame][band] = log10f(history->powers[age][frame][band] / floor);
        }
    }
}

/* Two dense layers, with a ReLU between. `hidden` is [input][unit]. */
enum { INPUTS = 2 * FRAMES * BANDS };

typedef struct {
    const float *hidden, *hidden_bias, *output;
    float output_bias;
    uint32_t units;
} VoiceNetwork;

/* The log odds of speech in each block. */
EXPORT void edgestt_voice_odds(const VoiceNetwork *network, const float *features, uint32_t blocks, float *odds) {
    const uint32_t units = network->units;
    for (size_t block = 0; block < blocks; block++, features += INPUTS) {
        float sums[units], total = network->output_bias;
        memcpy(sums, network->hidden_bias, units * sizeof(float));
        for (size_t input = 0; input < INPUTS; input++)
            for (size_t unit = 0; unit < units; unit++) sums[unit] += features[input] * network->hidden[input * units + unit];
        for (size_t unit = 0; unit < units; unit++) total += sums[unit] > 0 ? sums[unit] * network->output[unit] : 0;
        odds[block] = total;
    }
}
