/* The likeliest way for a known run of labels to lie on a run of frames, under CTC. */
#include <math.h>

#include "tokens.h"

/* The states are: a blank, the first label, a blank, the second label, and so on to a last blank.
 *
 * `scores` holds `frames` rows of `width` natural logs, with the blank last. `best` has room for a score for each of
 * the 2 * count + 1 states, and `steps` for a byte for each frame and state. Each token comes with its label, and
 * leaves with its first frame and its highest probability. `on_path` gets each frame's score. Returns the path's score, or
 * minus infinity if the frames are too few. */
EXPORT float edgestt_align(const float *scores, uint32_t frames, uint32_t width, Token *tokens, uint32_t count,
                           float *best, uint8_t *steps, float *on_path) {
    const uint32_t states = 2 * count + 1;
    for (uint32_t state = 0; state < states; state++) best[state] = state ? -INFINITY : 0;

    for (uint32_t frame = 0; frame < frames; frame++) {
        const float *row = scores + (size_t)frame * width;
        for (uint32_t state = states; state-- > 0;) { /* Downwards, so that lower states are still the last frame's. */
            bool is_label = state % 2;
            bool may_skip_blank = is_label && state > 1 && tokens[state / 2].label != tokens[state / 2 - 1].label;
            uint8_t step = state > 0 && best[state - 1] > best[state];
            if (may_skip_blank && best[state - 2] > best[state - step]) step = 2;
            best[state] = best[state - step] + row[is_label ? tokens[state / 2].label : width - 1];
            steps[(size_t)frame * states + state] = step;
        }
    }

    uint32_t state = count && best[states - 2] > best[states - 1] ? states - 2 : states - 1;
    const float total = best[state];
    for (uint32_t frame = frames; isfinite(total) && frame-- > 0;) {
        on_path[frame] = scores[(size_t)frame * width + (state % 2 ? tokens[state / 2].label : width - 1)];
        if (state % 2) {
            Token *token = &tokens[state / 2];
            token->frame = frame;
            token->probability = fmaxf(token->probability, expf(on_path[frame]));
        }
        state -= steps[(size_t)frame * states + state];
    }
    return total;
}
