/* From one row of a decoder's logits to its likely tokens. An unsure decoder has tens of thousands of those. */
#include <math.h>

#define LANES 4
#include "vectors.h"

enum { BLOCK_TOKENS = 64 }; /* Most blocks hold no likely token, which vectors can see quickly. */

typedef struct {
    uint16_t *tokens; /* It has room for all. */
    float *log_probs; /* It has room for twice as many, and GROUP_FLOATS more. */
    int32_t *best;    /* Places among `tokens` of the likeliest allowed ones, in order. */
    uint32_t count, best_count;
    float allowed_probability;
} Likely;

static float sum_of_exponentials(float *logs, uint32_t count) {
    Floats sums[GROUP_VECTORS] = {0}, terms[GROUP_VECTORS], total = {0};
    for (uint32_t i = count; i % GROUP_FLOATS; i++) logs[i] = -INFINITY;
    for (uint32_t i = 0; i < count; i += GROUP_FLOATS) {
        FOR_GROUP(n) terms[n] = load(logs + i + n * LANES) * LOG2_E;
        powers_of_two(terms);
        FOR_GROUP(n) sums[n] += terms[n];
    }
    FOR_GROUP(n) total += sums[n];
    return sum_of(total);
}

static void find_best(Likely *likely, const bool *is_allowed, uint32_t most) {
    const float *logs = likely->log_probs;
    float floor = -INFINITY;
    uint32_t count = 0;
    for (uint32_t i = 0; i < likely->count; i++) {
        if (logs[i] < floor || !is_allowed[likely->tokens[i]]) continue;
        uint32_t place = count < most ? count++ : most - 1;
        for (; place && logs[likely->best[place - 1]] < logs[i]; place--) likely->best[place] = likely->best[place - 1];
        likely->best[place] = i;
        if (count == most) floor = logs[likely->best[most - 1]];
    }
    likely->best_count = count;
}

/* Keeps the token `end`, and those within `range` of the likeliest. */
EXPORT void edgestt_likely_tokens(const float *logits, const bool *is_allowed, uint32_t token_count, uint32_t end,
                                  float range, uint32_t most_best, Likely *likely) {
    uint16_t *restrict tokens = likely->tokens;
    float *restrict logs = likely->log_probs, lowest, highest;
    find_extremes(logits, token_count, &lowest, &highest);
    const float floor = highest - range;
    uint32_t count = 0;
    for (uint32_t first = 0; first < token_count; first += BLOCK_TOKENS) {
        const uint32_t stop = first + BLOCK_TOKENS < token_count ? first + BLOCK_TOKENS : token_count;
        uint32_t kept = first <= end && end < stop;
        for (uint32_t token = first; token < stop; token++) kept += logits[token] > floor;
        for (uint32_t token = first; kept && token < stop; token++) {
            tokens[count] = token;
            logs[count] = logits[token] - highest;
            count += logits[token] > floor || token == end;
        }
    }
    const float log_total = logf(sum_of_exponentials(logs, count));
    for (uint32_t i = 0; i < count; i++) logs[i] -= log_total;
    likely->count = count;
    find_best(likely, is_allowed, most_best);

    float *allowed = logs + count; /* For the sum alone, in the room that is left. */
    uint32_t allowed_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        allowed[allowed_count] = logs[i];
        allowed_count += is_allowed[tokens[i]];
    }
    likely->allowed_probability = sum_of_exponentials(allowed, allowed_count);
}
