#include "pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_THREADS = 64 };

struct Pool {
    pthread_mutex_t lock; /* It guards all below. */
    pthread_cond_t has_run;
    Run *runs;   /* Those that helpers may join, the oldest first. */
    Run *chosen; /* The oldest that somebody waits for, or else the oldest. */
    uint32_t helper_count, started_helpers;
    bool is_closing;
    pid_t process; /* A forked child has the pool, but not its threads. */
    pthread_t helpers[MOST_THREADS];
};

/* The caller is thread 0, and never leaves early. Returns whether this one stayed to the end. */
static bool take_turn(const Pool *pool, Run *run, uint32_t thread) {
    const uint32_t shares = pool->helper_count < MOST_SHARES ? pool->helper_count + 1 : MOST_SHARES;
    Turn turn = {
        .progress = &run->progress,
        .is_called_away = thread ? &run->calls_helpers_away : NULL,
        .share_count = shares,
        .own_share = thread % shares,
    };
    run->work(run->job, &turn);
    return !turn.has_left;
}

/* The link that points to the run, or else the one at the list's end. */
static Run **link_to(Pool *pool, const Run *run) {
    Run **link = &pool->runs;
    while (*link && *link != run) link = &(*link)->next;
    return link;
}

/* After each change to the list. */
static void choose_run(Pool *pool) {
    Run *first = pool->runs;
    while (first && first->is_background) first = first->next;
    pool->chosen = first ? first : pool->runs;
    for (Run *run = pool->runs; run; run = run->next) run->calls_helpers_away = run != pool->chosen;
}

static void unlist(Pool *pool, Run *run) {
    Run **link = link_to(pool, run);
    if (*link) *link = run->next;
    run->calls_helpers_away = true;
    choose_run(pool);
}

static void *help(void *shared) {
    Pool *pool = shared;
    pthread_mutex_lock(&pool->lock);
    const uint32_t thread = ++pool->started_helpers;
    while (!pool->is_closing) {
        Run *run = pool->chosen;
        if (!run) {
            pthread_cond_wait(&pool->has_run, &pool->lock);
            continue;
        }
        run->helpers++;
        pthread_mutex_unlock(&pool->lock);
        const bool is_done = take_turn(pool, run, thread);
        pthread_mutex_lock(&pool->lock);
        if (is_done) unlist(pool, run);
        run->helpers--; /* From here on its caller may free it. */
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static bool has_helpers(const Pool *pool) { return pool->helper_count && pool->process == getpid(); }

static void list(Pool *pool, Run *run) {
    if (!has_helpers(pool)) return;
    pthread_mutex_lock(&pool->lock);
    *link_to(pool, NULL) = run;
    choose_run(pool);
    pthread_cond_broadcast(&pool->has_run);
    pthread_mutex_unlock(&pool->lock);
}

void pool_begin(Pool *pool, Run *run) {
    run->is_background = true;
    list(pool, run);
}

void pool_join(Pool *pool, Run *run) {
    if (has_helpers(pool)) {
        pthread_mutex_lock(&pool->lock);
        run->is_background = false;
        choose_run(pool);
        pthread_mutex_unlock(&pool->lock);
    }
    take_turn(pool, run, 0);
}

void pool_end(Pool *pool, Run *run) {
    if (!has_helpers(pool)) return;
    pthread_mutex_lock(&pool->lock);
    unlist(pool, run);
    pthread_mutex_unlock(&pool->lock);
    /* The helpers are about to leave. Going to sleep would take longer. */
    for (uint32_t spins = 0; run->helpers; spins++)
        if (spins > SPINS_BEFORE_YIELDING) sched_yield();
}

void pool_run(Pool *pool, Work *work, const void *job) {
    Run run = {.work = work, .job = job};
    list(pool, &run);
    take_turn(pool, &run, 0);
    pool_end(pool, &run);
}

Pool *edgestt_pool_new(uint32_t threads) {
    Pool *pool = malloc(sizeof(Pool));
    if (!pool) return NULL;
    *pool = (Pool){.lock = PTHREAD_MUTEX_INITIALIZER, .has_run = PTHREAD_COND_INITIALIZER, .process = getpid()};
    while (pool->helper_count + 1 < threads && pool->helper_count < MOST_THREADS &&
           !pthread_create(&pool->helpers[pool->helper_count], NULL, help, pool))
        pool->helper_count++;
    return pool;
}

void edgestt_pool_free(Pool *pool) {
    if (pool->process == getpid()) {
        pthread_mutex_lock(&pool->lock);
        pool->is_closing = true;
        pthread_cond_broadcast(&pool->has_run);
        pthread_mutex_unlock(&pool->lock);
        while (pool->helper_count) pthread_join(pool->helpers[--pool->helper_count], NULL);
    }
    free(pool);
}
