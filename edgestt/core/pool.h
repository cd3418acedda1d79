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

enum { CACHE_LINE_BYTES = 64, SPINS_BEFORE_YIELDING = 2000 };

typedef struct {
    _Alignas(CACHE_LINE_BYTES) atomic_uint claimed;
    atomic_uint finished;
} Progress;

/* One thread's place in a job. */
typedef struct {
    Progress *progress;
    uint32_t threads, items_before;
} Turn;

typedef void Work(const void *job, Turn *turn);

/* A job in hand. All but `work` and `job` begins as zeros. */
typedef struct {
    Work *work;
    const void *job;
    atomic_uint helpers; /* Those that are at it. */
    Progress progress;
} Run;

/* The helpers start on it, unless they are busy with another. The caller is free until it calls pool_finish. */
void pool_begin(Pool *pool, Run *run);
/* The caller joins in, and returns when all is done. The run need not have been begun. */
void pool_finish(Pool *pool, Run *run);

/* Takes items until none is left. This is guided self-scheduling: a claim is a share of what is left. So claims are
 * few, a thread reads weights that follow each other, and slow cores simply take fewer. A thread that was put aside by
 * the system holds nobody up unless it has a claim. */
static inline void take_items(Turn *turn, uint32_t items, void (*task)(const void *, uint32_t), const void *subject) {
    Progress *progress = turn->progress;
    uint32_t end = turn->items_before + items;
    for (unsigned next = atomic_load(&progress->claimed); next < end;) {
        const uint32_t count = (end - next - 1) / (2 * turn->threads) + 1;
        if (!atomic_compare_exchange_weak(&progress->claimed, &next, next + count)) continue;
        for (uint32_t i = 0; i < count; i++) task(subject, next++ - turn->items_before);
        atomic_fetch_add(&progress->finished, count);
        next = atomic_load(&progress->claimed);
    }
    turn->items_before = end;
}

/* Takes items, and waits until all so far are finished. */
static inline void phase(Turn *turn, uint32_t items, void (*task)(const void *, uint32_t), const void *subject) {
    take_items(turn, items, task, subject);
    for (uint32_t spins = 0; atomic_load(&turn->progress->finished) < turn->items_before; spins++)
        if (spins > SPINS_BEFORE_YIELDING) sched_yield();
}
