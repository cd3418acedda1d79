/* Keyword spotting: the best CTC path of a run of labels that may start and end at any frame. */
#include <math.h>

#include "common.h"

typedef struct {
    float score;    /* Below that of the likeliest labels over the same frames, so 0 at best. */
    int32_t frames; /* How long ago it began. */
} Path;

/* The states are: the first label, a blank, the second label, and so on to the last label. `paths` holds the best way
 * into each of these 2 * count - 1 states, and is carried from one call to the next.
 *
 * `scores` holds `frames` rows of `width` natural logs, with the blank last. `ends` gets, for each frame, the best
 * path that is in the last label there. A path that lasts longer than `most_frames` is dropped. */
EXPORT void edgestt_spot(const float *scores, uint32_t frames, uint32_t width, const uint32_t *labels, uint32_t count,
                         int32_t most_frames, Path *paths, Path *ends) {
    const uint32_t states = 2 * count - 1;
    for (uint32_t frame = 0; frame < frames; frame++) {
        const float *row = scores + (size_t)frame * width;
        float likeliest = row[0];
        for (uint32_t label = 1; label < width; label++) likeliest = fmaxf(likeliest, row[label]);

        for (uint32_t state = states; state-- > 0;) { /* Downwards, so that lower states are still the last frame's. */
            const bool is_label = state % 2 == 0;
            const bool may_skip_blank = is_label && state > 0 && labels[state / 2] != labels[state / 2 - 1];
            Path best = paths[state];
            if (state == 0 && best.score < 0) best = (Path){.score = 0, .frames = 0};
            if (state > 0 && paths[state - 1].score > best.score) best = paths[state - 1];
            if (may_skip_blank && paths[state - 2].score > best.score) best = paths[state - 2];
            best.score += row[is_label ? labels[state / 2] : width - 1] - likeliest;
            best.frames++;
            paths[state] = best.frames > most_frames ? (Path){.score = -INFINITY, .frames = 0} : best;
        }
        ends[frame] = paths[states - 1];
    }
}
