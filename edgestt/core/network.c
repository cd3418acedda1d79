/* The native delegate for networks with an LSTM: a list of packed layers. delegates/packing.py makes the layout.
 *
 * A matrix is cut into blocks of 64 outputs. A block is one panel of 4-bit weights, or two of int8 ones.
 * Where few inputs are zero, int8 weights lie row by row instead, for the dense kernel.
 * Or, if they read a layer's input, the tiles of steps.h multiply them by the whole chunk at once.
 * An LSTM's block holds all four gates of 16 cells, so that they are finished while their sums are at hand.
 */
#include <math.h>
#include <stdlib.h>

#include "kernels.h"
#include "pool.h"
#include "steps.h"

enum { BLOCK = 64, CELLS = 16 };
enum { LINEAR, CAPPED, LSTM, RESIDUAL_LSTM };

/* What a weight has beyond the four bits in its panel. */
typedef struct {
    uint16_t column;
    uint8_t row;
    int8_t excess;
} Outlier;

typedef struct {
    const uint8_t *panels;
    const float *scales;
    const uint32_t *outlier_starts; /* For each block, and one more. */
    const Outlier *outliers;
    uint32_t inputs, blocks, bits, is_dense;
} Matrix;

typedef struct {
    Matrix matrix, recurrent;
    const float *bias;
    const Step *tiled; /* Or NULL. Two steps that stand in for `matrix`: one quantises, and one multiplies. */
    uint32_t kind, width;
    float cap;
    uint32_t two_passes; /* What rounding the input to int8 leaves over is multiplied too. */
} Layer;

/* One step's input as int8: whole, and for the sparse kernel as the list of what is not zero. */
typedef struct {
    int8_t *whole, *values;
    uint16_t *columns;
    uint32_t count;
    int32_t total;
    float scale;
} Row;

typedef struct {
    const Layer *layers;
    uint32_t layer_count;
    Pool *pool;
    Kernel *kernel;
    DenseKernel *dense_kernel;
    Worker *worker;
    Range *ranges;
    Row *rows; /* One for each step, one for the recurrence, and one for each step's remainder. */
    uint8_t *row_memory;
    float *gates, *activations[2];
} Network;

/* One call's work. */
typedef struct {
    const Network *network;
    const float *features;
    float *state, *scores;
    uint32_t steps;
} Job;

/* Where one thread stands in the job. */
typedef struct {
    const Job *job;
    const Layer *layer;
    const float *input;
    float *output, *state;
    uint32_t step;
} Cursor;

static void quantise(const float *restrict input, const Matrix *reader, Row *row) {
    const uint32_t size = reader->inputs;
    uint32_t largest = 0; /* The bits of floats without their sign sort as integers, which vectorises. */
    for (uint32_t i = 0; i < size; i++) {
        uint32_t bits = load_u32((const uint8_t *)&input[i]) & 0x7fffffff;
        largest = bits > largest ? bits : largest;
    }
    float peak = load_f32((const uint8_t *)&largest);
    int8_t *restrict whole = row->whole, *restrict values = row->values;
    uint16_t *restrict columns = row->columns;
    if (peak > 1e-30f && isfinite(peak)) {
        float gain = 127 / peak;
        for (uint32_t i = 0; i < size; i++) whole[i] = (int8_t)((int32_t)(input[i] * gain + 128.5f) - 128);
    } else {
        memset(whole, 0, size);
    }
    uint32_t count = 0;
    int32_t total = 0;
    for (uint32_t i = 0; i < size && !reader->is_dense; i++) {
        columns[count] = (uint16_t)i;
        values[count] = whole[i];
        total += whole[i];
        count += whole[i] != 0;
    }
    memset(values + count, 0, GROUP + READ_AHEAD);
    memset(columns + count, 0, (GROUP + READ_AHEAD) * sizeof(uint16_t));
    *row = (Row){whole, values, columns, (count + GROUP - 1) / GROUP * GROUP, total, peak / 127};
}

/* output = base + (one block of the matrix) x row */
static void multiply(const Network *network, const Matrix *matrix, uint32_t block, const Row *row,
                     const float *restrict base, float *restrict output) {
    const size_t panel_bytes = (size_t)matrix->inputs * ENTRY_BYTES;
    int32_t sums[BLOCK], halves[SUMS];
    Kernel *kernel = network->kernel;
    if (matrix->is_dense) {
        network->dense_kernel((const int8_t *)matrix->panels + 2 * block * panel_bytes, row->whole, matrix->inputs, sums);
    } else if (matrix->bits == 4) {
        kernel(matrix->panels + block * panel_bytes, row->columns, row->values, row->count, sums);
        for (int j = 0; j < ENTRY_BYTES; j++) sums[j] -= 8 * row->total; /* Low halves are stored plus 8. */
        for (uint32_t i = matrix->outlier_starts[block]; i < matrix->outlier_starts[block + 1]; i++) {
            Outlier outlier = matrix->outliers[i];
            sums[outlier.row] += outlier.excess * row->whole[outlier.column];
        }
    } else {
        for (uint32_t part = 0; part < 2; part++) {
            kernel(matrix->panels + (2 * block + part) * panel_bytes, row->columns, row->values, row->count, halves);
            for (int j = 0; j < ENTRY_BYTES; j++) sums[part * ENTRY_BYTES + j] = halves[j] + 16 * halves[ENTRY_BYTES + j];
        }
    }
    for (int j = 0; j < BLOCK; j++) output[j] = base[j] + sums[j] * row->scale * matrix->scales[block * BLOCK + j];
}

static float clamp(float x, float low, float high) {
    x = x > low ? x : low;
    return x < high ? x : high;
}

/* Lambert's continued fraction, within 1e-4 of tanh. Unlike libm's, it vectorises. */
static float fast_tanh(float x) {
    x = clamp(x, -4.97f, 4.97f);
    float square = x * x;
    return x * (135135 + square * (17325 + square * (378 + square))) /
           (135135 + square * (62370 + square * (3150 + square * 28)));
}

static float fast_sigmoid(float x) { return 0.5f + 0.5f * fast_tanh(0.5f * x); }

static uint32_t smaller(uint32_t a, uint32_t b) { return a < b ? a : b; }

static void quantise_input(const void *cursor, uint32_t step) {
    const Cursor *at = cursor;
    uint32_t inputs = at->layer->matrix.inputs;
    const float *input = at->input + (size_t)step * inputs;
    Row *row = &at->job->network->rows[step];
    quantise(input, &at->layer->matrix, row);
    if (!at->layer->two_passes) return;
    float remainder[inputs];
    for (uint32_t i = 0; i < inputs; i++) remainder[i] = input[i] - row->whole[i] * row->scale;
    quantise(remainder, &at->layer->matrix, row + at->job->steps + 1);
}

/* One block for all steps, so that its weights come from memory once. */
static void multiply_input(const void *cursor, uint32_t block) {
    const Cursor *at = cursor;
    const Network *network = at->job->network;
    const Layer *layer = at->layer;
    for (size_t step = 0; step < at->job->steps; step++) {
        float sums[BLOCK], with_remainder[BLOCK];
        float *result = layer->kind >= LSTM ? network->gates + (step * layer->matrix.blocks + block) * BLOCK : sums;
        const Row *row = &network->rows[step];
        const float *base = layer->bias + block * BLOCK;
        if (layer->two_passes) {
            multiply(network, &layer->matrix, block, row + at->job->steps + 1, base, with_remainder);
            base = with_remainder;
        }
        multiply(network, &layer->matrix, block, row, base, result);
        if (layer->kind >= LSTM) continue;
        for (int j = 0; j < BLOCK && layer->kind == CAPPED; j++) sums[j] = clamp(sums[j], 0, layer->cap);
        size_t count = smaller(BLOCK, layer->width - block * BLOCK);
        memcpy(at->output + step * layer->width + block * BLOCK, sums, count * sizeof(float));
    }
}

/* The rows' memory is free meanwhile, and holds the quantised input. */
static void multiply_input_in_tiles(const Cursor *at, Turn *turn) {
    const Network *network = at->job->network;
    Task task = {
        .input = at->input,
        .output = at->layer->kind >= LSTM ? network->gates : at->output,
        .quantised = (int8_t *)network->row_memory,
        .ranges = network->ranges,
        .rows = at->job->steps,
    };
    for (task.step = at->layer->tiled; task.step < at->layer->tiled + 2; task.step++)
        phase(turn, items_of(task.step, task.rows), network->worker, &task);
}

static void quantise_recurrence(const void *cursor, uint32_t item) {
    const Cursor *at = cursor;
    (void)item;
    quantise(at->state + at->layer->width, &at->layer->recurrent, &at->job->network->rows[at->job->steps]);
}

static void step_cells(const void *cursor, uint32_t item) {
    const Cursor *at = cursor;
    const Network *network = at->job->network;
    const Layer *layer = at->layer;
    /* Every other step runs backwards, and so begins with the weights that are still in the cache. */
    uint32_t blocks = layer->recurrent.blocks, block = at->step % 2 ? blocks - 1 - item : item;
    const float *from_input = network->gates + ((size_t)at->step * blocks + block) * BLOCK;
    float gates[BLOCK], cells[CELLS] = {0}, outputs[CELLS];
    multiply(network, &layer->recurrent, block, &network->rows[at->job->steps], from_input, gates);

    uint32_t first = block * CELLS, count = smaller(CELLS, layer->width - first);
    memcpy(cells, at->state + first, count * sizeof(float));
    for (int j = 0; j < CELLS; j++) {
        cells[j] = cells[j] * fast_sigmoid(gates[2 * CELLS + j]) + fast_sigmoid(gates[j]) * fast_tanh(gates[CELLS + j]);
        outputs[j] = fast_sigmoid(gates[3 * CELLS + j]) * fast_tanh(cells[j]);
    }
    memcpy(at->state + first, cells, count * sizeof(float));
    memcpy(at->state + layer->width + first, outputs, count * sizeof(float));
    size_t offset = (size_t)at->step * layer->width + first;
    for (uint32_t j = 0; j < count; j++)
        at->output[offset + j] = outputs[j] + (layer->kind == RESIDUAL_LSTM ? at->input[offset + j] : 0);
}

static void work(const void *shared, Turn *turn) {
    const Job *job = shared;
    const Network *network = job->network;
    Cursor at = {.job = job, .input = job->features, .state = job->state};
    for (uint32_t index = 0; index < network->layer_count; index++, at.input = at.output) {
        at.layer = &network->layers[index];
        at.output = index + 1 == network->layer_count ? job->scores : network->activations[index % 2];
        if (at.layer->tiled) {
            multiply_input_in_tiles(&at, turn);
        } else {
            phase(turn, job->steps, quantise_input, &at);
            phase(turn, at.layer->matrix.blocks, multiply_input, &at);
        }
        if (at.layer->kind < LSTM) continue;
        for (at.step = 0; at.step < job->steps; at.step++) {
            phase(turn, 1, quantise_recurrence, &at);
            phase(turn, at.layer->recurrent.blocks, step_cells, &at);
        }
        at.state += 2 * at.layer->width;
    }
}

/* Runs up to `most_steps` steps and updates `state`. A network serves one call at a time. */
EXPORT void edgestt_network_run(const Network *network, const float *features, uint32_t steps, float *state,
                                float *scores) {
    Job job = {network, features, state, scores, steps};
    pool_run(network->pool, work, &job);
}

EXPORT void edgestt_network_free(Network *network) {
    free(network->ranges);
    free(network->rows);
    free(network->row_memory);
    free(network->gates);
    free(network);
}

/* `layers` and `pool` must outlive the network. Returns NULL if memory is short. */
EXPORT Network *edgestt_network_new(const Layer *layers, uint32_t layer_count, uint32_t most_steps,
                                    Pool *pool, Kernel *kernel, DenseKernel *dense_kernel, Worker *worker) {
    size_t longest = 0, widest = 0, most_gates = 0;
    for (const Layer *layer = layers; layer < layers + layer_count; layer++) {
        if (layer->matrix.inputs > longest) longest = layer->matrix.inputs;
        if (layer->width > widest) widest = layer->width;
        if (layer->recurrent.blocks * BLOCK > most_gates) most_gates = layer->recurrent.blocks * BLOCK;
    }
    size_t room = ((longest > widest ? longest : widest) / GROUP + 2) * GROUP + READ_AHEAD;
    size_t rows = 2 * most_steps + 1;
    Network *network = malloc(sizeof(Network));
    if (!network) return NULL;
    *network = (Network){layers, layer_count, pool, kernel, dense_kernel, worker, calloc(rows, sizeof(Range)),
                         calloc(rows, sizeof(Row)), calloc(rows, 4 * room),
                         calloc(most_steps, (most_gates + 2 * widest) * sizeof(float)), {NULL, NULL}};
    if (!network->ranges || !network->rows || !network->row_memory || !network->gates) {
        edgestt_network_free(network);
        return NULL;
    }
    for (size_t row = 0; row < rows; row++) {
        int8_t *memory = (int8_t *)network->row_memory + row * 4 * room;
        network->rows[row] = (Row){.whole = memory, .values = memory + room, .columns = (uint16_t *)(memory + 2 * room)};
    }
    network->activations[0] = network->gates + most_steps * most_gates;
    network->activations[1] = network->activations[0] + most_steps * widest;
    return network;
}
