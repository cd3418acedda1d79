/* The native delegate for networks without an LSTM: steps that read and write rows of floats.
 * delegates/native/steps.py makes them. */
#pragma once

#include "common.h"

enum {
    STEP_ADD,
    STEP_NORM,
    STEP_QUANTISE,
    STEP_PRODUCT,
    STEP_ATTEND,
    STEP_AVERAGE_HALVES,
    STEP_SCALE,
    STEP_ROUGH_PRODUCT, /* shortlist.h describes these two. */
    STEP_REFINE,
    STEP_FOUR_BIT_PRODUCT,
    STEP_CONVOLVE,
    STEP_GLU
};

enum {
    TILE = 4,          /* Rows and outputs come to an integer kernel in multiples of this, */
    DEPTH_UNIT = 64,   /* and a row's inputs in multiples of this. */
    ROUGH_UNIT = 128,  /* A rough matrix's inputs come in multiples of this. */
    /* Of each FOUR_BIT_UNIT inputs, byte j holds the codes of inputs j and j + 64, from its low bits up. */
    FOUR_BIT_UNIT = 128,
    FOUR_BIT_DEPTH = 256, /* A 4-bit matrix's inputs come in multiples of this. Its kernels widen their sums so seldom. */
    BLOCK_ROWS = 32,   /* A product is worked out in blocks of so many rows */
    BLOCK_OUTPUTS = 64 /* by so many outputs. */
};

/* Where weights with headroom are interleaved, that is in groups of so many outputs, by words of so many inputs. */
enum { GROUP_OUTPUTS = 16, WORD = 4 };

typedef struct {
    const int8_t *weights; /* [outputs][depth] */
    const float *scales, *bias; /* These also hold a convolution's weights, and attention's relative positions. */
    const float *totals; /* Each output's weights, summed. */
    const float *means;  /* Each input's weights, averaged. */
    uint32_t kind;
    uint32_t input, other, output; /* Numbers of registers, each of which holds rows. */
    uint32_t size;                 /* The input's floats for each row that the network is given. */
    uint32_t width, depth, outputs;
    uint32_t heads;                    /* A product that has them writes [head][row][head width]. */
    uint32_t is_causal, memory;        /* Attention reads the memory of that number. */
    uint32_t is_self, keys, values;    /* Self-attention also reads its own rows', from those registers. */
    uint32_t has_gelu, has_silu, shortlist;
    uint32_t has_headroom; /* For a product, and for the rows that are quantised for it: headroom.c explains it. */
    uint32_t wants_total;  /* For the rows that are quantised for a product with codes. */
    uint32_t distances;    /* Of attention's relative positions, or 0. */
    uint32_t bands, stride, kernel_times, kernel_bands; /* For a convolution. */
    float cap; /* 0 if there is none. */
} Step;

/* Keys and values, each [head][row][head width], with `head_stride` floats from one head to the next. */
typedef struct Memory {
    const float *keys, *values;
    const float *log_weights; /* For each row, or NULL. */
    float *joined;            /* Or NULL. It gets these keys with the call's own after them, and then the values. */
    const struct Memory *tail; /* Or NULL. Cross-attention reads its rows too, in place of the call's own. */
    uint32_t rows, head_stride;
} Memory;

/* A row in eight bits: each input is middle + scale * value, with values from -127 to 127. */
typedef struct {
    float middle, scale;
    int32_t total; /* Of the values, if the step wants it. */
} Range;

/* One step of one call. */
typedef struct {
    const Step *step;
    const float *input, *other;
    float *output;
    const Memory *earlier;
    Memory own;
    int8_t *quantised; /* [rows, filled up to a TILE][depth] */
    Range *ranges;
    uint32_t rows;
} Task;

/* sums[row][output] = rows[row] . weights[output], exactly. */
typedef void IntegerKernel(const int8_t *rows, uint32_t row_count, const int8_t *weights, uint32_t output_count,
                           uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]);

typedef struct {
    IntegerKernel *any_weights, *with_headroom, *rough, *four_bit;
    int offset; /* What `with_headroom` wants added to each input, which it then reads as unsigned. */
    int code_offset; /* What `four_bit` takes from each code. */
} IntegerKernels;

/* Each instruction set has one such function. It does one numbered item of a task. */
typedef void Worker(const void *task, uint32_t item);

enum {
    QUERIES = 16,     /* Attention takes its queries in groups of this many, */
    ROWS_PER_ITEM = 8 /* and a step that works row by row its rows. So even a live window is shared out. */
};

static inline uint32_t groups(uint32_t count, uint32_t size) { return (count + size - 1) / size; }

static inline uint32_t items_of(const Step *step, uint32_t rows) {
    if (step->kind == STEP_ATTEND) return step->heads * groups(rows, QUERIES);
    if (step->kind == STEP_REFINE) return rows;
    if (step->kind == STEP_CONVOLVE) return groups(rows / (step->stride * step->stride), ROWS_PER_ITEM);
    if (step->kind == STEP_PRODUCT || step->kind == STEP_ROUGH_PRODUCT || step->kind == STEP_FOUR_BIT_PRODUCT)
        return groups(rows, BLOCK_ROWS) * groups(step->outputs, BLOCK_OUTPUTS);
    return groups(rows, ROWS_PER_ITEM);
}
