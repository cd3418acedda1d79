/* The sentences of a grammar that are nearest to a text, by weighted edit distance. It is a beam search: all
 * hypotheses of one length advance by a label, and each carries its row of the edit distance's table. */
#include <math.h>

#include "grammar.h"
#include "table.h"

/* `replace` is [label][position in the text], `insert` is [label], and `drop` is [position]. */
typedef struct {
    const float *replace, *insert, *drop;
    uint32_t length, label_count;
} Costs;

/* The best sentences so far, in order. `labels` is [most][longest]. */
typedef struct {
    uint32_t *labels, *lengths;
    float *distances;
    uint32_t count, most, longest;
} Found;

typedef struct {
    uint32_t state, parent, label;
    float least; /* In its row. No sentence that begins like this can be nearer. */
} Prefix;

static float next_row(const Costs *costs, const float *row, uint32_t label, float *next) {
    const float *replace = costs->replace + (size_t)label * costs->length, insert = costs->insert[label];
    float least = next[0] = row[0] + insert;
    for (uint32_t at = 0; at < costs->length; at++) {
        float best = row[at] + replace[at];
        if (row[at + 1] + insert < best) best = row[at + 1] + insert;
        if (next[at] + costs->drop[at] < best) best = next[at] + costs->drop[at];
        next[at + 1] = best;
        if (best < least) least = best;
    }
    return least;
}

/* Keeps a beam sorted, and returns its new size. */
static uint32_t offer(Prefix *beam, uint32_t size, uint32_t width, Prefix prefix) {
    if (size == width && prefix.least >= beam[size - 1].least) return size;
    uint32_t at = size < width ? size++ : size - 1;
    for (; at && beam[at - 1].least > prefix.least; at--) beam[at] = beam[at - 1];
    beam[at] = prefix;
    return size;
}

static void keep(Found *found, const Prefix *beams, uint32_t width, uint32_t length, uint32_t index, float distance) {
    if (found->count == found->most && distance >= found->distances[found->count - 1]) return;
    uint32_t at = found->count < found->most ? found->count++ : found->count - 1;
    for (; at && found->distances[at - 1] > distance; at--) {
        found->distances[at] = found->distances[at - 1];
        found->lengths[at] = found->lengths[at - 1];
        memcpy(found->labels + at * found->longest, found->labels + (at - 1) * found->longest,
               found->longest * sizeof *found->labels);
    }
    found->distances[at] = distance;
    found->lengths[at] = length;
    for (; length; length--) {
        const Prefix *prefix = &beams[length * width + index];
        found->labels[at * found->longest + length - 1] = prefix->label;
        index = prefix->parent;
    }
}

/* A beginning that is further than this is given up. Or a long text that fits nothing would be searched to its end. */
#define PREFIX_DISTANCE 12.0f
#define PREFIX_DISTANCE_PER_LABEL 0.4f

/* Sentences further than `limit` are left out. Returns false if memory is short. */
EXPORT bool edgestt_nearest(Walker *walker, const Costs *costs, uint32_t width, float limit, Found *found) {
    const size_t columns = costs->length + 1;
    Prefix *beams = calloc((size_t)(found->longest + 1) * width, sizeof *beams); /* [length][width] */
    float *tables = calloc(2 * width * columns, sizeof *tables);                 /* This length's rows, and the next's. */
    bool *may_follow = calloc(costs->label_count, sizeof *may_follow);
    const bool has_room = beams && tables && may_follow;
    uint32_t size = has_room;
    for (uint32_t at = 0; size && at < costs->length; at++) tables[at + 1] = tables[at] + costs->drop[at];

    for (uint32_t length = 0; size && length < found->longest; length++) {
        const Prefix *beam = beams + length * width;
        Prefix *next = beams + (length + 1) * width;
        const float *rows = tables + length % 2 * width * columns;
        float *next_rows = tables + (length + 1) % 2 * width * columns;
        const float prefix_limit = fminf(limit, PREFIX_DISTANCE + PREFIX_DISTANCE_PER_LABEL * length);
        uint32_t next_size = 0;
        for (uint32_t index = 0; index < size; index++) {
            walker_labels(walker, beam[index].state, may_follow);
            for (uint32_t label = 0; label < costs->label_count; label++) {
                if (!may_follow[label]) continue;
                may_follow[label] = false;
                float least = next_row(costs, rows + index * columns, label, next_rows);
                if (least <= prefix_limit)
                    next_size = offer(next, next_size, width, (Prefix){NO_STATE, index, label, least});
            }
        }
        for (uint32_t index = 0; index < next_size; index++) {
            Prefix *prefix = &next[index];
            float *row = next_rows + index * columns;
            prefix->state = walker_step(walker, beam[prefix->parent].state, prefix->label);
            next_row(costs, rows + prefix->parent * columns, prefix->label, row);
            if (walker_is_final(walker, prefix->state) && row[costs->length] <= limit)
                keep(found, beams, width, length + 1, index, row[costs->length]);
        }
        if (found->count == found->most) limit = fminf(limit, found->distances[found->count - 1]);
        size = next_size;
    }
    free(beams);
    free(tables);
    free(may_follow);
    return has_room;
}
