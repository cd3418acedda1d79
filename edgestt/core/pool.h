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

enum { MOST_THREADS = 64, CACHE_LINE_BYTES = 64, SPINS_BEFORE_YIELDING = 2000 };

/* Counts run on from one phase to the next. */
typedef struct {
    struct {
        _Alignas(CACHE_LINE_BYTES) atomic_uint claimed;
    } shares[MOST_THREADS];
    atomic_uint finished;
    atomic_bool is_over; /* Its result is no longer wanted, so a thread may leave between two phases. */
} Progress;

/* One thread's place in a job. The caller's `number` is 0. */
typedef struct {
    Progress *progress;
    uint32_t number, threads, items_before, share_before[MOST_THREADS];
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

/* Takes items until none is left. This is work stealing: a thread begins with its own share, so from call to call the
 * same weights and heads stay in the same core's cache. It then helps with the others' shares, so a slow core simply
 * takes fewer, and a thread that was put aside by the system holds nobody up unless it has a claim. */
static inline void take_items(Turn *turn, uint32_t items, void (*task)(const void *, uint32_t), const void *subject) {
    for (uint32_t step = 0; step < turn->threads; step++) {
        const uint32_t owner = (turn->number + step) % turn->threads;
        const uint32_t first = items * owner / turn->threads, size = items * (owner + 1) / turn->threads - first;
        const uint32_t before = turn->share_before[owner];
        atomic_uint *claimed = &turn->progress->shares[owner].claimed;
        uint32_t done = 0;
        for (unsigned next = atomic_load(claimed); next < before + size;)
            if (atomic_compare_exchange_weak(claimed, &next, next + 1)) {
                task(subject, first + next++ - before);
                done++;
            }
        if (done) atomic_fetch_add(&turn->progress->finished, done);
        turn->share_before[owner] += size;
    }
    turn->items_before += items;
}

/* Takes items, and waits until all so far are finished. */
static inline void phase(Turn *turn, uint32_t items, void (*task)(const void *, uint32_t), const void *subject) {
    take_items(turn, items, task, subject);
    for (uint32_t spins = 0; atomic_load(&turn->progress->finished) < turn->items_before; spins++)
        if (spins > SPINS_BEFORE_YIELDING) sched_yield();
}
