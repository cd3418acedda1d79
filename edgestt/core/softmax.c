/* From one row of a decoder's logits to its likely tokens. An unsure decoder has tens of thousands of those. */
#include <math.h>

#define LANES 4
#if defined(__x86_64__)
#define HAS_OWN_COMPARISONS
#define LARGER __builtin_ia32_maxps
#define SMALLER __builtin_ia32_minps
#define QUOTIENT __builtin_ia32_divps
#endif
#include "vectors.h"

enum { BLOCK_TOKENS = 64 }; /* Most blocks hold no likely token, which vectors can see quickly. */

typedef struct {
    uint16_t *tokens; /* It has room for all. */
    float *log_probs; /* It has room for twice as many, and two groups more. */
    int32_t *best;    /* Places among `tokens` of the likeliest allowed ones, in order. */
    uint32_t count, best_count;
    float allowed_probability;
} Likely;

/* Each of `logs` is filled up to whole groups, and its exponential goes to `terms`. */
static void exponentiate(float *logs, uint32_t count, float *terms) {
    for (uint32_t i = count; i % GROUP_FLOATS; i++) logs[i] = -INFINITY;
    for (uint32_t i = 0; i < count; i += GROUP_FLOATS) {
        Floats powers[GROUP_VECTORS];
        FOR_GROUP(n) powers[n] = load(logs + i + n * LANES) * LOG2_E;
        powers_of_two(powers);
        FOR_GROUP(n) store(terms + i + n * LANES, powers[n]);
    }
}

static float sum_of_terms(const float *terms, uint32_t count) {
    Floats sums[GROUP_VECTORS] = {0}, total = {0};
    for (uint32_t i = 0; i < count; i += GROUP_FLOATS) FOR_GROUP(n) sums[n] += load(terms + i + n * LANES);
    FOR_GROUP(n) total += sums[n];
    return sum_of(total);
}

/* The terms of barred tokens become zero on the way. */
static void find_best(Likely *likely, const bool *is_allowed, uint32_t most, float *restrict terms) {
    const float *logs = likely->log_probs;
    const uint16_t *tokens = likely->tokens;
    float floor = -INFINITY;
    uint32_t count = 0;
    for (size_t i = 0, stop = likely->count; i < stop; i++) {
        if (!is_allowed[tokens[i]]) {
            terms[i] = 0;
        } else if (__builtin_expect(logs[i] >= floor, false)) {
            uint32_t place = count < most ? count++ : most - 1;
            for (; place && logs[likely->best[place - 1]] < logs[i]; place--) likely->best[place] = likely->best[place - 1];
            likely->best[place] = i;
            if (count == most) floor = logs[likely->best[most - 1]];
        }
    }
    likely->best_count = count;
}

/* Writes the tokens of a block that lie above the floor, with their logits, and returns their count. */
static size_t keep_above(const float *restrict logits, uint32_t first, uint32_t stop, float floor,
                         uint16_t *restrict tokens, float *restrict kept) {
    uint32_t above = 0;
    for (size_t token = first; token < stop; token++) above += logits[token] > floor;
    if (above == stop - first) {
        for (uint32_t i = 0; i < above; i++) tokens[i] = first + i;
        memcpy(kept, logits + first, above * sizeof(float));
        return above;
    }
    for (size_t token = first, count = 0; count < above; token++) {
        tokens[count] = token;
        kept[count] = logits[token];
        count += logits[token] > floor;
    }
    return above;
}

/* Keeps the token `end`, and those within `range` of the likeliest. */
EXPORT void edgestt_likely_tokens(const float *logits, const bool *is_allowed, uint32_t token_count, uint32_t end,
                                  float range, uint32_t most_best, Likely *likely) {
    uint16_t *tokens = likely->tokens;
    float *logs = likely->log_probs, lowest, highest;
    find_extremes(logits, token_count, &lowest, &highest);
    size_t count = 0;
    for (uint32_t first = 0, stop; first < token_count; first = stop) {
        const uint32_t limit = first < end ? end : first == end ? end + 1 : token_count; /* `end` is a block of its own. */
        stop = first + BLOCK_TOKENS < limit ? first + BLOCK_TOKENS : limit;
        count += keep_above(logits, first, stop, first == end ? -INFINITY : highest - range, tokens + count, logs + count);
    }
    likely->count = count;
    for (size_t i = 0; i < count; i++) logs[i] -= highest;

    float *terms = logs + count + GROUP_FLOATS;
    exponentiate(logs, count, terms);
    const float total = sum_of_terms(terms, count), log_total = logf(total);
    for (size_t i = 0; i < count; i++) logs[i] -= log_total;
    find_best(likely, is_allowed, most_best, terms);
    likely->allowed_probability = sum_of_terms(terms, count) / total;
}
