/* Helper threads that sleep between jobs. A job is a function that every thread runs, made of phases of numbered items
 * that any thread may claim. */
#pragma once

#include <sched.h>
#include <stdatomic.h>

#include "common.h"

typedef struct Pool Pool;

/* A thread that the system refuses is done without. Returns NULL if memory is short. */
EXPORT Pool *edgestt_pool_new(uint32_t threads);
EXPORT void edgestt_pool_free(Pool *pool);

enum { CACHE_LINE_BYTES = 64, SPINS_BEFORE_YIELDING = 2000, MOST_SHARES = 8 };

/* The counts run on from phase to phase. */
typedef struct {
    struct {
        _Alignas(CACHE_LINE_BYTES) atomic_uint claimed;
    } shares[MOST_SHARES];
    _Alignas(CACHE_LINE_BYTES) atomic_uint finished;
} Progress;

/* One thread's place in a job. */
typedef struct {
    Progress *progress;
    const atomic_bool *is_called_away; /* Once that is set, it leaves the rest of the job to others. */
    uint32_t share_count, own_share, items_before, claimed_before[MOST_SHARES];
    bool has_left;
} Turn;

typedef void Work(const void *job, Turn *turn);
typedef void ItemWork(const void *subject, uint32_t item);

/* Runs `work` on the caller's thread, and on the helpers as soon as they are done with older such jobs. */
void pool_run(Pool *pool, Work *work, const void *job);

/* A background run has three steps, between which the caller is free. Helpers work at it only while nobody waits for
 * another job, so it fills the gaps between those. All but a run's `work` and `job` begins as zeros. */
typedef struct Run {
    Work *work;
    const void *job;
    struct Run *next;
    atomic_uint helpers; /* Those that are at it. */
    bool is_background;
    _Alignas(CACHE_LINE_BYTES) atomic_bool calls_helpers_away;
    Progress progress;
} Run;

void pool_begin(Pool *pool, Run *run);
/* The calling thread works too, until all is done. */
void pool_join(Pool *pool, Run *run);
/* Returns when no helper is at it. What is not done by now stays undone. */
void pool_end(Pool *pool, Run *run);

static inline bool leaves(Turn *turn) {
    turn->has_left |= turn->is_called_away && atomic_load_explicit(turn->is_called_away, memory_order_relaxed);
    return turn->has_left;
}

/* It rounds up, so that a lone item falls to the caller. */
static inline uint32_t first_item_of(uint32_t share, uint32_t share_count, uint32_t items) {
    return (items * share + share_count - 1) / share_count;
}

/* Returns how many of the share's items this thread did. */
static inline uint32_t take_share(Turn *turn, uint32_t share, uint32_t items, ItemWork *task, const void *subject) {
    const uint32_t first = first_item_of(share, turn->share_count, items);
    const uint32_t size = first_item_of(share + 1, turn->share_count, items) - first;
    const uint32_t before = turn->claimed_before[share], end = before + size;
    turn->claimed_before[share] = end;
    atomic_uint *claimed = &turn->progress->shares[share].claimed;
    uint32_t done = 0;
    for (unsigned next = atomic_load(claimed); next < end && !leaves(turn);) {
        if (!atomic_compare_exchange_weak(claimed, &next, next + 1)) continue;
        task(subject, first + (next - before));
        next++;
        done++;
    }
    return done;
}

/* Takes items until none is left. This is work stealing: each thread begins with a share of its own, so it reads
 * weights that follow each other, and then helps with the others', so slow cores simply take fewer. A thread that was
 * put aside by the system holds nobody up unless it has begun the phase. */
static inline void take_items(Turn *turn, uint32_t items, ItemWork *task, const void *subject) {
    uint32_t done = 0;
    for (uint32_t i = 0; i < turn->share_count; i++)
        done += take_share(turn, (turn->own_share + i) % turn->share_count, items, task, subject);
    if (done) atomic_fetch_add(&turn->progress->finished, done);
    turn->items_before += items;
}

/* Takes items, and waits until all so far are finished. */
static inline void phase(Turn *turn, uint32_t items, ItemWork *task, const void *subject) {
    take_items(turn, items, task, subject);
    for (uint32_t spins = 0; atomic_load(&turn->progress->finished) < turn->items_before && !leaves(turn); spins++)
        if (spins > SPINS_BEFORE_YIELDING) sched_yield();
}
