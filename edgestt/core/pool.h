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
    atomic_bool is_over; /* Its result is no longer wanted, so a thread may leave between two phases. */
} Progress;

/* One thread's place in a job. */
typedef struct {
    Progress *progress;
    uint32_t threads, items_before;
} Turn;

typedef void Work(const void *job, Turn *turn);

/* Runs `work` on the caller's thread, and on the helpers as soon as they are done with older jobs. */
void pool_run(Pool *pool, Work *work, const void *job);

/* The same in three steps, between which the caller is free. All but a run's `work` and `job` begins as zeros. */
typedef struct Run {
    Work *work;
    const void *job;
    struct Run *next;
    atomic_uint helpers; /* Those that are at it. */
    Progress progress;
} Run;

void pool_begin(Pool *pool, Run *run);
/* The calling thread works too, until all is done. */
void pool_join(const Pool *pool, Run *run);
/* Returns when no helper is at it. What is not done by now stays undone. */
void pool_end(Pool *pool, Run *run);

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
