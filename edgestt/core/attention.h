/* Attention for one head and a few queries. The queries lie across the lanes of `vectors` vectors, so a softmax needs
 * no sums across lanes, and keys and values are read where they are, one float at a time.
 *
 * A decoder's few queries would leave half of a wide vector empty. So each of them takes a `span` of two lanes, for a
 * pair of columns, and keys and values are read two floats at a time. */
#pragma once

#include "steps.h"
#include "vectors.h"

#ifndef SUMS_AT_ONCE
#define SUMS_AT_ONCE 8 /* Half of the vector registers. */
#endif
enum { KEYS_AT_ONCE = 64, FEW_QUERIES = 4, LINE_FLOATS = 16 };

#if defined(__aarch64__)
/* Without the empty instruction, GCC takes the lanes apart in the integer registers. */
INLINE Floats load_whole(const float *at) {
    Floats values = load(at);
    __asm__("" : "+w"(values));
    return values;
}
#endif

/* So many floats, over and over. */
INLINE Floats repeated(const float *at, int span) {
    typedef double Pairs __attribute__((vector_size(4 * LANES)));
    double pair;
    if (span == 1) return all(*at);
    memcpy(&pair, at, sizeof pair);
    return (Floats)(pair - (Pairs){0});
}

/* out[n] += the sum over i of scalars[n * across + i * along] * rows[i], for `count` values of n. Each of `out` and
 * `rows` has `vectors` vectors to an entry. */
INLINE void accumulate(Floats *out, int count, const float *scalars, size_t across, size_t along, const Floats *rows,
                       uint32_t length, int vectors, int span) {
    Floats sums[SUMS_AT_ONCE];
    UNROLLED for (int n = 0; n < count * vectors; n++) sums[n] = out[n];
    uint32_t i = 0;
#if defined(__aarch64__) /* It multiplies by a lane of a register, so one load brings four scalars. */
    for (; along == 1 && i + LANES <= length; i += LANES, scalars += LANES, rows += LANES * vectors)
        UNROLLED for (int lane = 0; lane < LANES; lane++)
            UNROLLED for (int n = 0; n < count; n++)
                UNROLLED for (int v = 0; v < vectors; v++)
                    sums[n * vectors + v] += load_whole(scalars + n * across)[lane] * rows[lane * vectors + v];
    for (; across == 1 && count % LANES == 0 && i < length; i++, scalars += along, rows += vectors)
        UNROLLED for (int n = 0; n < count; n++)
            UNROLLED for (int v = 0; v < vectors; v++)
                sums[n * vectors + v] += load_whole(scalars + n / LANES * LANES)[n % LANES] * rows[v];
#endif
    for (; i < length; i++, scalars += along, rows += vectors)
        UNROLLED for (int n = 0; n < count; n++)
            UNROLLED for (int v = 0; v < vectors; v++) sums[n * vectors + v] += repeated(scalars + n * across, span) * rows[v];
    UNROLLED for (int n = 0; n < count * vectors; n++) out[n] = sums[n];
}

INLINE void prefetch_floats(const float *at, size_t count) {
    UNROLLED for (size_t i = 0; i < count; i += LINE_FLOATS) __builtin_prefetch(at + i);
}

/* Both lanes of each pair get their sum. */
INLINE Floats pairs_summed(Floats values) {
    Ints neighbours;
    for (int lane = 0; lane < LANES; lane++) neighbours[lane] = lane ^ 1;
    return values + __builtin_shuffle(values, neighbours);
}

INLINE void score_keys(Floats *scores, const Memory *memory, uint32_t head, const Floats *queries, uint32_t head_width,
                       int vectors, int span) {
    const float *keys = memory->keys + (size_t)head * memory->head_stride;
    const int at_once = SUMS_AT_ONCE / vectors, length = head_width / span;
    for (uint32_t row = 0; row < memory->rows; row++)
        for (int v = 0; v < vectors; v++)
            scores[row * vectors + v] = all(memory->log_weights ? memory->log_weights[row] * LOG2_E / span : 0);
    uint32_t row = 0;
    for (; row + at_once <= memory->rows; row += at_once) {
        if (span > 1) prefetch_floats(memory->values + (keys - memory->keys) + row * head_width, at_once * head_width);
        accumulate(scores + row * vectors, at_once, keys + row * head_width, head_width, span, queries, length, vectors, span);
    }
    for (; at_once > 4 && row + 4 <= memory->rows; row += 4)
        accumulate(scores + row * vectors, 4, keys + row * head_width, head_width, span, queries, length, vectors, span);
    for (; row < memory->rows; row++)
        accumulate(scores + row * vectors, 1, keys + row * head_width, head_width, span, queries, length, vectors, span);
    for (row = 0; span > 1 && row < memory->rows; row++) scores[row] = pairs_summed(scores[row]);
}

/* The queries meet each distance that any of them needs. Each then takes those scores from its own place on. */
INLINE void add_relative_scores(Floats *scores, const Task *task, uint32_t head, const Floats *queries, uint32_t first,
                                uint32_t count, uint32_t head_width, int vectors) {
    const Step *step = task->step;
    const size_t start = (size_t)head * step->distances + step->distances / 2 - (first + count - 1), lanes = vectors * LANES;
    const Memory needed = {
        .keys = step->scales + start * head_width, .log_weights = step->bias + start, .rows = task->rows + count - 1};
    Floats by_distance[needed.rows * vectors];
    score_keys(by_distance, &needed, 0, queries, head_width, vectors, 1);
    for (size_t query = 0; query < count; query++)
        for (size_t key = 0; key < task->rows; key++)
            ((float *)scores)[key * lanes + query] += ((float *)by_distance)[(key + count - 1 - query) * lanes + query];
}

/* A few values at a time, so that they stay in the first cache. */
INLINE void mix_values(Floats *mixed, const Memory *memory, uint32_t head, const Floats *shares, uint32_t head_width,
                       int vectors, int span) {
    const float *values = memory->values + (size_t)head * memory->head_stride;
    const int at_once = SUMS_AT_ONCE / vectors < 8 ? SUMS_AT_ONCE / vectors : 8; /* That divides any head's width. */
    for (uint32_t row = 0; row < memory->rows; row += KEYS_AT_ONCE) {
        uint32_t length = memory->rows - row < KEYS_AT_ONCE ? memory->rows - row : KEYS_AT_ONCE;
        for (uint32_t column = 0; column < head_width; column += at_once * span) {
            const float *next_keys = memory->keys + (size_t)(head + 1) * memory->head_stride + row * head_width;
            if (span > 1) prefetch_floats(next_keys + column * length, at_once * span * length);
            accumulate(mixed + column / span * vectors, at_once, values + row * head_width + column, span, head_width,
                       shares + row * vectors, length, vectors, span);
        }
    }
}

/* The scores are base-2 logs. They become shares that are still to be divided by the total that is returned. */
INLINE Floats soften(Floats *scores, uint32_t keys, int vectors) {
    Floats highs[GROUP_VECTORS], totals[GROUP_VECTORS] = {0}, shares[GROUP_VECTORS], total = {0};
    const uint32_t last = keys - 1;
    FOR_GROUP(n) highs[n] = scores[0];
    for (uint32_t key = 0; key < keys; key += GROUP_VECTORS)
        FOR_GROUP(n) highs[n] = larger(highs[n], scores[(key + n < last ? key + n : last) * vectors]);
    FOR_GROUP(n) highs[0] = larger(highs[0], highs[n]);
    uint32_t key = 0;
    for (; key + GROUP_VECTORS <= keys; key += GROUP_VECTORS) {
        FOR_GROUP(n) shares[n] = scores[(key + n) * vectors] - highs[0];
        powers_of_two(shares);
        FOR_GROUP(n) totals[n] += scores[(key + n) * vectors] = shares[n];
    }
    FOR_GROUP(n) shares[n] = scores[(key + n < last ? key + n : last) * vectors] - highs[0];
    powers_of_two(shares);
    FOR_GROUP(n) if (key + n < keys) totals[n] += scores[(key + n) * vectors] = shares[n];
    FOR_GROUP(n) total += totals[n];
    return total;
}

INLINE size_t place_of(size_t query, size_t column, size_t lanes, size_t span) {
    return column / span * lanes + query * span + column % span;
}

INLINE void attend_to(const Task *task, uint32_t head, uint32_t first, uint32_t count, int vectors, int span,
                      uint32_t head_width) {
    const Step *step = task->step;
    const Memory *earlier = task->earlier, *own = &task->own;
    const uint32_t keys = earlier->rows + own->rows, lanes = vectors * LANES;
    const size_t corner = (size_t)first * step->width + head * head_width;
    Floats queries[head_width / span * vectors], mixed[head_width / span * vectors], scores[keys * vectors], totals[2];
    memset(queries, 0, sizeof queries);
    memset(mixed, 0, sizeof mixed);
    for (size_t query = 0; query < count; query++)
        for (size_t column = 0; column < head_width; column++)
            ((float *)queries)[place_of(query, column, lanes, span)] = task->input[corner + query * step->width + column] * LOG2_E;

    Floats *own_scores = scores + earlier->rows * vectors;
    score_keys(scores, earlier, head, queries, head_width, vectors, span);
    score_keys(own_scores, own, head, queries, head_width, vectors, span);
    if (step->distances && span == 1) add_relative_scores(own_scores, task, head, queries, first, count, head_width, vectors);
    for (uint32_t lane = 0; lane < count * span && step->is_causal; lane++)
        for (uint32_t later = first + lane / span + 1; later < own->rows; later++)
            ((float *)own_scores)[later * lanes + lane] = -1e30f;
    for (int v = 0; v < vectors; v++) totals[v] = soften(scores + v, keys, vectors);
    mix_values(mixed, earlier, head, scores, head_width, vectors, span);
    mix_values(mixed, own, head, own_scores, head_width, vectors, span);

    for (size_t query = 0; query < count; query++) {
        float gain = 1 / ((float *)totals)[query * span];
        for (size_t column = 0; column < head_width; column++)
            task->output[corner + query * step->width + column] = ((float *)mixed)[place_of(query, column, lanes, span)] * gain;
    }
}

static void join_head(const Task *task, size_t head, size_t head_width) {
    const Memory *parts[2] = {task->earlier, &task->own};
    const size_t head_size = (parts[0]->rows + parts[1]->rows) * head_width;
    float *keys = task->earlier->joined + head * head_size, *values = keys + task->step->heads * head_size;
    for (int n = 0; n < 2; n++) {
        const size_t size = parts[n]->rows * head_width;
        if (!size) continue;
        memcpy(keys, parts[n]->keys + head * parts[n]->head_stride, size * sizeof(float));
        memcpy(values, parts[n]->values + head * parts[n]->head_stride, size * sizeof(float));
        keys += size;
        values += size;
    }
}

/* Whisper's and Parakeet's head widths are spelled out, so that the compiler can fold them into the addresses. */
static void attend(const Task *task, uint32_t item) {
    const uint32_t group = item % groups(task->rows, QUERIES), head = item / groups(task->rows, QUERIES);
    const uint32_t head_width = task->step->width / task->step->heads;
    if (task->earlier->joined && group == 0) join_head(task, head, head_width);
    uint32_t first = group * QUERIES, stop = first + QUERIES < task->rows ? first + QUERIES : task->rows;
    for (; first < stop; first += 2 * LANES) {
        uint32_t count = stop - first < 2 * LANES ? stop - first : 2 * LANES;
        if (head_width == 128) attend_to(task, head, first, count, 2, 1, 128);
        else if (head_width != 64) attend_to(task, head, first, count, 2, 1, head_width);
        else if (count > LANES) attend_to(task, head, first, count, 2, 1, 64);
        else if (LANES > FEW_QUERIES && task->rows <= FEW_QUERIES && !task->step->distances)
            attend_to(task, head, first, count, 1, 2, 64);
        else attend_to(task, head, first, count, 1, 1, 64);
    }
}
