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

/* Runs `work` on the caller's thread and, unless they are busy with another caller's, on the helpers too. */
void pool_run(Pool *pool, void (*work)(void *), void *job);

typedef struct {
    atomic_uint claimed, finished;
} Progress;

/* One thread's place in a job. */
typedef struct {
    Progress *progress;
    uint32_t items_before;
} Turn;

enum { SPINS_BEFORE_YIELDING = 2000 };

/* Takes items until none is left, and waits for the others'. A thread that was put aside by the system
 * holds nobody up unless it is in the middle of an item, and slow cores simply take fewer. */
static inline void phase(Turn *turn, uint32_t items, void (*task)(const void *, uint32_t), const void *subject) {
    Progress *progress = turn->progress;
    uint32_t end = turn->items_before + items;
    for (unsigned next = atomic_load(&progress->claimed); next < end;) {
        if (!atomic_compare_exchange_weak(&progress->claimed, &next, next + 1)) continue;
        task(subject, next++ - turn->items_before);
        atomic_fetch_add(&progress->finished, 1);
    }
    for (uint32_t spins = 0; atomic_load(&progress->finished) < end; spins++)
        if (spins > SPINS_BEFORE_YIELDING) sched_yield();
    turn->items_before = end;
}
