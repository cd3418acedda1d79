#include "pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_THREADS = 64 };

struct Pool {
    pthread_mutex_t lock; /* It guards all below. */
    pthread_cond_t has_job;
    Work *work; /* NULL once the job needs no more helpers. */
    const void *job;
    Turn first_turn;
    uint32_t job_number, helper_count;
    atomic_uint working; /* It rises only under the lock. */
    bool is_taken, is_closing;
    pid_t process; /* A forked child has the pool, but not its threads. */
    pthread_t helpers[MOST_THREADS];
};

static void *help(void *shared) {
    Pool *pool = shared;
    uint32_t last_job = 0;
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_closing) {
        if (!pool->work || pool->job_number == last_job) {
            pthread_cond_wait(&pool->has_job, &pool->lock);
            continue;
        }
        Work *work = pool->work;
        const void *job = pool->job;
        Turn turn = pool->first_turn;
        last_job = pool->job_number;
        pool->working++;
        pthread_mutex_unlock(&pool->lock);
        work(job, &turn);
        pool->working--;
        pthread_mutex_lock(&pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static bool take(Pool *pool, Work *work, const void *job, Turn turn) {
    if (!pool->helper_count || pool->process != getpid()) return false;
    pthread_mutex_lock(&pool->lock);
    bool is_free = !pool->is_taken;
    if (is_free) {
        pool->is_taken = true;
        pool->work = work;
        pool->job = job;
        pool->first_turn = turn;
        pool->job_number++;
        pthread_cond_broadcast(&pool->has_job);
    }
    pthread_mutex_unlock(&pool->lock);
    return is_free;
}

void pool_run(Pool *pool, Work *work, const void *job) {
    Progress progress = {0};
    Turn turn = {.progress = &progress, .threads = pool->helper_count + 1};
    bool has_helpers = take(pool, work, job, turn);
    work(job, &turn);
    if (!has_helpers) return;
    pthread_mutex_lock(&pool->lock);
    pool->work = NULL;
    /* Every item is finished, so the helpers are about to leave. Going to sleep would take longer. */
    for (uint32_t spins = 0; pool->working; spins++)
        if (spins > SPINS_BEFORE_YIELDING) sched_yield();
    pool->is_taken = false;
    pthread_mutex_unlock(&pool->lock);
}

Pool *edgestt_pool_new(uint32_t threads) {
    Pool *pool = malloc(sizeof(Pool));
    if (!pool) return NULL;
    *pool = (Pool){.lock = PTHREAD_MUTEX_INITIALIZER, .has_job = PTHREAD_COND_INITIALIZER, .process = getpid()};
    while (pool->helper_count + 1 < threads && pool->helper_count < MOST_THREADS &&
           !pthread_create(&pool->helpers[pool->helper_count], NULL, help, pool))
        pool->helper_count++;
    return pool;
}

void edgestt_pool_free(Pool *pool) {
    if (pool->process == getpid()) {
        pthread_mutex_lock(&pool->lock);
        pool->is_closing = true;
        pthread_cond_broadcast(&pool->has_job);
        pthread_mutex_unlock(&pool->lock);
        while (pool->helper_count) pthread_join(pool->helpers[--pool->helper_count], NULL);
    }
    free(pool);
}
