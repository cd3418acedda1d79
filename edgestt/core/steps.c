#include "steps.h"

#include <math.h>
#include <stdlib.h>

#include "pool.h"

enum { INPUT, POSITIONS };

/* `starts` has each other register's place in `floats`, for each row that the network is given. */
typedef struct {
    const Step *steps;
    const uint32_t *starts;
    float *input, *positions, *floats;
    const Memory *memories;
    int8_t *quantised;
    Range *ranges;
    Worker *worker;
    uint32_t step_count, rows;
} Job;

static float *register_of(const Job *job, uint32_t number) {
    if (number == INPUT) return job->input;
    if (number == POSITIONS) return job->positions;
    return job->floats + (size_t)job->rows * job->starts[number];
}

static Task task_of(const Job *job, const Step *step) {
    Task task = {
        .step = step,
        .input = register_of(job, step->input),
        .other = register_of(job, step->other),
        .output = register_of(job, step->output),
        .earlier = job->memories + step->memory,
        .quantised = job->quantised,
        .ranges = job->ranges,
        .rows = (uint64_t)job->rows * step->size / step->width,
    };
    if (step->is_self)
        task.own = (Memory){
            .keys = register_of(job, step->keys),
            .values = register_of(job, step->values),
            .rows = task.rows,
            .head_stride = task.rows * (step->width / step->heads),
        };
    else if (step->kind == STEP_ATTEND && task.earlier->tail) task.own = *task.earlier->tail;
    return task;
}

/* Steps in which each row needs only itself are fused: an item takes its rows through all of them. */
enum { MOST_FUSED = 4 };

typedef struct {
    Worker *worker;
    Task tasks[MOST_FUSED];
    uint32_t count;
} Fused;

static bool is_row_wise(const Step *step) {
    return step->kind == STEP_ADD || step->kind == STEP_NORM || step->kind == STEP_SCALE || step->kind == STEP_QUANTISE;
}

static bool can_fuse(const Step *step, const Step *next) {
    return is_row_wise(step) && is_row_wise(next) && step->width == next->width && step->size == next->size;
}

static void work_on_fused(const void *subject, uint32_t item) {
    const Fused *fused = subject;
    for (uint32_t i = 0; i < fused->count; i++) fused->worker(&fused->tasks[i], item);
}

static void work(const void *shared, Turn *turn) {
    const Job *job = shared;
    Fused fused = {.worker = job->worker};
    for (const Step *step = job->steps, *end = step + job->step_count; step < end && !turn->has_left; step++) {
        fused.tasks[fused.count++] = task_of(job, step);
        if (step + 1 < end && fused.count < MOST_FUSED && can_fuse(step, step + 1)) continue;
        const uint32_t items = items_of(step, fused.tasks[0].rows);
        const bool makes_keys_or_values = step->kind != STEP_ATTEND && step->heads; /* The next step reads neither. */
        if (makes_keys_or_values) take_items(turn, items, work_on_fused, &fused);
        else phase(turn, items, work_on_fused, &fused);
        fused.count = 0;
    }
}

/* All that it writes is the caller's, so any number of calls may run at once. */
EXPORT void edgestt_steps_run(const Job *job, Pool *pool) { pool_run(pool, work, job); }

/* The same in the three steps of pool.h. The job must stay until its end. Returns NULL if memory is short. */
EXPORT Run *edgestt_steps_begin(const Job *job, Pool *pool) {
    Run *run = aligned_alloc(_Alignof(Run), sizeof(Run));
    if (!run) return NULL;
    *run = (Run){.work = work, .job = job};
    pool_begin(pool, run);
    return run;
}

EXPORT void edgestt_steps_join(Run *run, Pool *pool) { pool_join(pool, run); }

EXPORT void edgestt_steps_end(Run *run, Pool *pool) {
    pool_end(pool, run);
    free(run);
}

EXPORT void edgestt_sum_rows(const int8_t *weights, uint32_t outputs, uint32_t depth, float *totals) {
    for (size_t output = 0; output < outputs; output++) {
        int32_t total = 0;
        for (size_t i = 0; i < depth; i++) total += weights[output * depth + i];
        totals[output] = total;
    }
}

/* Makes the rough matrix that shortlist.h describes. `gains` are the inverses of the columns' deviations. */
EXPORT void edgestt_rough_matrix(const int8_t *weights, const float *scales, const float *means, const float *gains,
                                 uint32_t outputs, uint32_t depth, uint8_t *packed, float *rough_scales, float *totals) {
    enum { QUARTER = ROUGH_UNIT / 4 };
    for (size_t output = 0; output < outputs; output++, weights += depth) {
        float row[depth], squares[QUARTER] = {0}, variance = 0;
        for (size_t i = 0; i < depth; i++) row[i] = (weights[i] * scales[output] - means[i]) * gains[i];
        for (size_t i = 0; i < depth; i += QUARTER)
            for (size_t j = 0; j < QUARTER; j++) squares[j] += row[i + j] * row[i + j];
        for (size_t j = 0; j < QUARTER; j++) variance += squares[j] / depth;
        const float deviation = sqrtf(variance); /* For normal weights, the best step between four levels. */
        uint8_t codes[depth];
        int32_t total = 0;
        for (size_t i = 0; i < depth; i++) total += codes[i] = (row[i] > -deviation) + (row[i] > 0) + (row[i] > deviation);
        for (const uint8_t *unit = codes; unit < codes + depth; unit += ROUGH_UNIT)
            for (size_t j = 0; j < QUARTER; j++)
                *packed++ = unit[j] | unit[QUARTER + j] << 2 | unit[2 * QUARTER + j] << 4 | unit[3 * QUARTER + j] << 6;
        rough_scales[output] = deviation / 2;
        totals[output] = 2 * total - 3 * (int32_t)depth;
    }
}
