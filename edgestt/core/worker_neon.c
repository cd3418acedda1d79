#if defined(__aarch64__) || defined(__arm__)
#if defined(__arm__)
#pragma GCC target("arch=armv7-a", "fpu=neon")
#pragma GCC optimize("unsafe-math-optimizations") /* NEON has no denormals here, so GCC would not use it for floats. */
#endif
#include <arm_neon.h>

#define LANES 4
#define HAS_OWN_COMPARISONS
#define LARGER vmaxq_f32
#define SMALLER vminq_f32
/* A division would hold up the pipeline. This has sixteen bits. */
static inline float32x4_t QUOTIENT(float32x4_t a, float32x4_t b) {
    float32x4_t guess = vrecpeq_f32(b);
    return a * guess * vrecpsq_f32(b, guess);
}
#if defined(__aarch64__)
#define SUMS_AT_ONCE 16
#endif
#include "four_bit_neon.h"
#include "worker.h"

/* A turn takes 16 inputs. Two products of bytes fit in 16 bits, and are then widened into the totals. The A53 runs in
 * order, so this is assembly, in which a product is next used as late as the registers allow. */
#if defined(__aarch64__)
enum { TILE_ROWS = 4, ROWS_AT_ONCE = 2, PARTS_AT_ONCE = 2 };
#define LOW(r, n) "smull %[p" #r #n "].8h, %[row" #r "].8b, %[w" #n "].8b\n"
#define MORE_LOW(r, n) "smlal %[p" #r #n "].8h, %[row" #r "].8b, %[w" #n "].8b\n"
#define HIGH(r, n) "smlal2 %[p" #r #n "].8h, %[row" #r "].16b, %[w" #n "].16b\n"
#define WIDEN(r, n) "sadalp %[t" #r #n "].4s, %[p" #r #n "].8h\n"
#define EACH(step) step(0, 0) step(0, 1) step(0, 2) step(0, 3) step(1, 0) step(1, 1) step(1, 2) step(1, 3)
#define EACH_ROW(operands) operands(0), operands(1)
#else
enum { TILE_ROWS = 1, ROWS_AT_ONCE = 1, PARTS_AT_ONCE = 1 }; /* It has half as many registers. */
#define LOW(r, n) "vmull.s8 %q[p" #r #n "], %e[row" #r "], %e[w" #n "]\n"
#define MORE_LOW(r, n) "vmlal.s8 %q[p" #r #n "], %e[row" #r "], %e[w" #n "]\n"
#define HIGH(r, n) "vmlal.s8 %q[p" #r #n "], %f[row" #r "], %f[w" #n "]\n"
#define WIDEN(r, n) "vpadal.s16 %q[t" #r #n "], %q[p" #r #n "]\n"
#define EACH(step) step(0, 0) step(0, 1) step(0, 2) step(0, 3)
#define EACH_ROW(operands) operands(0)
#endif
#define DECLARE(r, n) int16x8_t product##r##n;
#define SUM(r, n) [t##r##n] "+w"(totals[r][n]), [p##r##n] "=&w"(product##r##n)
#define SUMS(r) SUM(r, 0), SUM(r, 1), SUM(r, 2), SUM(r, 3)
#define ROW(r) [row##r] "w"(rows[r])
#define INPUT(r) [row##r] "w"(inputs[r])
#define FACTORS EACH_ROW(INPUT), [w0] "w"(some[0]), [w1] "w"(some[1]), [w2] "w"(some[2]), [w3] "w"(some[3])
#define FOUR(r, use) [p##r##0] use(product##r##0), [p##r##1] use(product##r##1), [p##r##2] use(product##r##2), [p##r##3] use(product##r##3)
#define NEW_PRODUCTS(r) FOUR(r, "=&w")
#define PRODUCTS(r) FOUR(r, "+w")
#define ADD_TO_TOTAL(r, n) totals[r][n] = vpadalq_s16(totals[r][n], product##r##n);

INLINE void add_products(int32x4_t totals[][TILE], const int8x16_t *rows, const int8x16_t *weights) {
    EACH(DECLARE) /* In an array, GCC would store them. */
    __asm__ volatile(EACH(LOW) EACH(HIGH) EACH(WIDEN)
            : EACH_ROW(SUMS)
            : EACH_ROW(ROW), [w0] "w"(weights[0]), [w1] "w"(weights[1]), [w2] "w"(weights[2]), [w3] "w"(weights[3]));
}

INLINE void add_dot_products(int32x4_t totals[][TILE], const int8x16_t *rows, const int8x16_t *weights) {
#if defined(__aarch64__)
#pragma GCC unroll 2
    for (int row = 0; row < ROWS_AT_ONCE; row++)
#pragma GCC unroll 4
        for (int n = 0; n < TILE; n++)
            __asm__ volatile(".arch armv8.2-a+dotprod\nsdot %0.4s, %1.16b, %2.16b"
                    : "+w"(totals[row][n])
                    : "w"(rows[row]), "w"(weights[n]));
#else
    add_products(totals, rows, weights);
#endif
}

INLINE int32x4_t across(const int32x4_t totals[TILE]) {
#if defined(__aarch64__)
    return vpaddq_s32(vpaddq_s32(totals[0], totals[1]), vpaddq_s32(totals[2], totals[3]));
#endif
    int32x2_t halves[TILE];
#pragma GCC unroll 4
    for (int n = 0; n < TILE; n++) halves[n] = vadd_s32(vget_low_s32(totals[n]), vget_high_s32(totals[n]));
    return vcombine_s32(vpadd_s32(halves[0], halves[1]), vpadd_s32(halves[2], halves[3]));
}

INLINE void turn(int32x4_t totals[][TILE], const int8_t *rows, const int8_t *weights, size_t depth, size_t i,
                 bool has_dot) {
    int8x16_t some[TILE], inputs[TILE_ROWS];
#pragma GCC unroll 4
    for (int n = 0; n < TILE; n++) some[n] = vld1q_s8(weights + n * depth + i);
#pragma GCC unroll 4
    for (int row = 0; row < TILE_ROWS; row++) inputs[row] = vld1q_s8(rows + row * depth + i);
    __asm__ volatile("" ::: "memory"); /* Each group of loads makes the A53 wait, so they must stay together. */
#pragma GCC unroll 4
    for (int row = 0; row < TILE_ROWS; row += ROWS_AT_ONCE)
        if (has_dot) add_dot_products(totals + row, inputs + row, some);
        else add_products(totals + row, inputs + row, some);
}

INLINE void tile(const int8_t *rows, const int8_t *weights, size_t depth, int32_t *sums, bool has_dot) {
    int32x4_t totals[TILE_ROWS][TILE] = {0};
    for (size_t i = 0; i < depth; i += DEPTH_UNIT) {
        __builtin_prefetch(weights + TILE * (depth + i));
#pragma GCC unroll 4
        for (size_t part = 0; part < DEPTH_UNIT; part += 16) turn(totals, rows + i, weights + i, depth, part, has_dot);
    }
#pragma GCC unroll 4
    for (int row = 0; row < TILE_ROWS; row++) vst1q_s32(sums + row * BLOCK_OUTPUTS, across(totals[row]));
}

EXPORT void edgestt_sums_neon(const int8_t *rows, uint32_t row_count, const int8_t *weights, uint32_t output_count,
                              uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    for (size_t output = 0; output < output_count; output += TILE)
        for (size_t row = 0; row < row_count; row += TILE_ROWS)
            tile(rows + row * depth, weights + output * depth, depth, &sums[row][output], false);
}

/* The weights have headroom for eight products, so a unit's are widened once. */
INLINE void headroom_tile(const int8_t *rows, const int8_t *weights, size_t depth, int32_t *sums) {
    int32x4_t totals[ROWS_AT_ONCE][TILE] = {0};
    const int8_t *sources[TILE + ROWS_AT_ONCE]; /* The outputs' weights, and then the rows. */
    for (int n = 0; n < TILE + ROWS_AT_ONCE; n++) sources[n] = n < TILE ? weights + n * depth : rows + (n - TILE) * depth;
    for (size_t i = 0; i < depth; i += DEPTH_UNIT) {
        __builtin_prefetch(weights + TILE * (depth + i));
        EACH(DECLARE)
#pragma GCC unroll 4
        for (size_t part = 0; part < DEPTH_UNIT; part += 16 * PARTS_AT_ONCE) {
            int8x16_t loaded[PARTS_AT_ONCE][TILE + ROWS_AT_ONCE];
            for (int n = 0; n < TILE + ROWS_AT_ONCE; n++)
                for (int k = 0; k < PARTS_AT_ONCE; k++) loaded[k][n] = vld1q_s8(sources[n] + part + 16 * k);
            __asm__ volatile("" ::: "memory");
            for (int k = 0; k < PARTS_AT_ONCE; k++) {
                const int8x16_t *some = loaded[k], *inputs = loaded[k] + TILE;
                if (!part && !k) __asm__ volatile(EACH(LOW) EACH(HIGH) : EACH_ROW(NEW_PRODUCTS) : FACTORS : "memory");
                else __asm__ volatile(EACH(MORE_LOW) EACH(HIGH) : EACH_ROW(PRODUCTS) : FACTORS : "memory");
            }
        }
        for (int n = 0; n < TILE + ROWS_AT_ONCE; n++) {
            sources[n] += DEPTH_UNIT;
            __asm__("" : "+r"(sources[n])); /* Or GCC works out each address from one index. */
        }
        EACH(ADD_TO_TOTAL)
    }
    for (int row = 0; row < ROWS_AT_ONCE; row++) vst1q_s32(sums + row * BLOCK_OUTPUTS, across(totals[row]));
}

EXPORT void edgestt_headroom_sums_neon(const int8_t *rows, uint32_t row_count, const int8_t *weights,
                                       uint32_t output_count, uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    for (size_t output = 0; output < output_count; output += TILE)
        for (size_t row = 0; row < row_count; row += ROWS_AT_ONCE)
            headroom_tile(rows + row * depth, weights + output * depth, depth, &sums[row][output]);
}

/* Codes are small, so a whole unit's products fit in 16 bits, and are widened once. */
INLINE void rough_unit(int32x4_t totals[][TILE], const int8_t *rows, const int8_t *weights, size_t depth) {
    EACH(DECLARE)
#pragma GCC unroll 2
    for (size_t half = 0; half < ROUGH_UNIT / 4; half += 16) {
        int8x16_t packed[TILE], some[TILE], inputs[ROWS_AT_ONCE];
        for (int n = 0; n < TILE; n++) packed[n] = vld1q_s8(weights + n * depth / 4 + half);
#pragma GCC unroll 4
        for (size_t field = 0; field < 4; field++) {
            for (int row = 0; row < ROWS_AT_ONCE; row++)
                inputs[row] = vld1q_s8(rows + row * depth + field * ROUGH_UNIT / 4 + half);
            for (int n = 0; n < TILE; n++) some[n] = (int8x16_t)((uint8x16_t)packed[n] >> 2 * field & 3);
            if (!half && !field) __asm__ volatile(EACH(LOW) EACH(HIGH) : EACH_ROW(NEW_PRODUCTS) : FACTORS : "memory");
            else __asm__ volatile(EACH(MORE_LOW) EACH(HIGH) : EACH_ROW(PRODUCTS) : FACTORS : "memory");
        }
    }
    EACH(ADD_TO_TOTAL)
}

INLINE void rough_tile(const int8_t *rows, const int8_t *weights, size_t depth, int32_t *sums) {
    int32x4_t totals[ROWS_AT_ONCE][TILE] = {0};
    for (size_t unit = 0; unit < depth; unit += ROUGH_UNIT) {
        __builtin_prefetch(weights + 2 * depth + unit);
        __builtin_prefetch(weights + 2 * depth + unit + 64);
        rough_unit(totals, rows + unit, weights + unit / 4, depth);
    }
    for (int row = 0; row < ROWS_AT_ONCE; row++) vst1q_s32(sums + row * BLOCK_OUTPUTS, across(totals[row]));
}

EXPORT void edgestt_rough_sums_neon(const int8_t *rows, uint32_t row_count, const int8_t *weights, uint32_t output_count,
                                    uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    for (size_t output = 0; output < output_count; output += TILE)
        for (size_t row = 0; row < row_count; row += ROWS_AT_ONCE)
            rough_tile(rows + row * depth, weights + output * depth / 4, depth, &sums[row][output]);
}

EXPORT void edgestt_four_bit_sums_neon(const int8_t *rows, uint32_t row_count, const int8_t *weights,
                                       uint32_t output_count, uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    four_bit_sums(rows, row_count, weights, output_count, depth, sums, false);
}

EXPORT void edgestt_worker_neon(const void *task, uint32_t item) {
    const IntegerKernels kernels = {
        edgestt_sums_neon, edgestt_headroom_sums_neon, edgestt_rough_sums_neon, edgestt_four_bit_sums_neon, 0, CODE_OFFSET};
    work_on(task, item, kernels);
}

#if defined(__aarch64__)
EXPORT void edgestt_sums_sdot(const int8_t *rows, uint32_t row_count, const int8_t *weights, uint32_t output_count,
                              uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    for (size_t output = 0; output < output_count; output += TILE)
        for (size_t row = 0; row < row_count; row += TILE_ROWS)
            tile(rows + row * depth, weights + output * depth, depth, &sums[row][output], true);
}

/* One word of four rows, from that lane, by a group's interleaved weights for it. */
#define DOT_WORD(inputs, lane)                                                                                         \
    do {                                                                                                               \
        int8x16_t some[TILE];                                                                                          \
        UNROLLED for (int n = 0; n < TILE; n++) some[n] = vld1q_s8(weights + 16 * n);                                  \
        weights += GROUP_OUTPUTS * WORD;                                                                               \
        UNROLLED for (int n = 0; n < TILE; n++) UNROLLED for (int row = 0; row < TILE; row++) __asm__ volatile(        \
            ".arch armv8.2-a+dotprod\nsdot %0.4s, %1.16b, %2.4b[" #lane "]"                                            \
            : "+w"(totals[row][n]) : "w"(some[n]), "w"(inputs[row]) : "memory");                                       \
    } while (0)

/* Each lane of a total is an output, so nothing is summed across lanes. */
INLINE void interleaved_tile(const int8_t *rows, const int8_t *weights, size_t depth, int32_t *sums) {
    int32x4_t totals[TILE][TILE];
    UNROLLED for (int row = 0; row < TILE; row++) UNROLLED for (int n = 0; n < TILE; n++) totals[row][n] = vdupq_n_s32(0);
    for (size_t part = 0; part < depth / 32; part++) {
        const int8_t *first = rows + part / 2 * DEPTH_UNIT + part % 2 * 16;
        int8x16_t low[TILE], high[TILE];
        __builtin_prefetch(weights + 1024);
        UNROLLED for (int row = 0; row < TILE; row++) low[row] = vld1q_s8(first + row * depth);
        UNROLLED for (int row = 0; row < TILE; row++) high[row] = vld1q_s8(first + row * depth + DEPTH_UNIT / 2);
        DOT_WORD(low, 0); DOT_WORD(high, 0); DOT_WORD(low, 1); DOT_WORD(high, 1);
        DOT_WORD(low, 2); DOT_WORD(high, 2); DOT_WORD(low, 3); DOT_WORD(high, 3);
    }
    UNROLLED for (int row = 0; row < TILE; row++)
        UNROLLED for (int n = 0; n < TILE; n++) vst1q_s32(sums + row * BLOCK_OUTPUTS + 4 * n, totals[row][n]);
}

EXPORT void edgestt_headroom_sums_sdot(const int8_t *rows, uint32_t row_count, const int8_t *weights,
                                       uint32_t output_count, uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    for (size_t output = 0; output < output_count; output += GROUP_OUTPUTS)
        for (size_t row = 0; row < row_count; row += TILE)
            interleaved_tile(rows + row * depth, weights + output * depth, depth, &sums[row][output]);
}

/* The codes are unpacked once for all four rows. */
INLINE void rough_dot_tile(const int8_t *rows, const int8_t *weights, size_t depth, int32_t *sums) {
    int32x4_t totals[TILE][TILE];
    UNROLLED for (int row = 0; row < TILE; row++) UNROLLED for (int n = 0; n < TILE; n++) totals[row][n] = vdupq_n_s32(0);
    for (size_t part = 0; part < depth / 4; part += 16) {
        const int8_t *first = rows + part / 32 * ROUGH_UNIT + part % 32;
        uint8x16_t packed[TILE];
        __builtin_prefetch(weights + 2 * depth + 4 * part);
        UNROLLED for (int n = 0; n < TILE; n++) packed[n] = vld1q_u8((const uint8_t *)weights + n * depth / 4 + part);
        UNROLLED for (size_t field = 0; field < 4; field++) {
            int8x16_t some[TILE], inputs[TILE];
            UNROLLED for (int row = 0; row < TILE; row++) inputs[row] = vld1q_s8(first + row * depth + field * ROUGH_UNIT / 4);
            UNROLLED for (int n = 0; n < TILE; n++) some[n] = (int8x16_t)(packed[n] >> 2 * field & 3);
            UNROLLED for (int row = 0; row < TILE; row += ROWS_AT_ONCE) add_dot_products(totals + row, inputs + row, some);
            __asm__ volatile("" ::: "memory");
        }
    }
    UNROLLED for (int row = 0; row < TILE; row++) vst1q_s32(sums + row * BLOCK_OUTPUTS, across(totals[row]));
}

EXPORT void edgestt_rough_sums_sdot(const int8_t *rows, uint32_t row_count, const int8_t *weights, uint32_t output_count,
                                    uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    for (size_t output = 0; output < output_count; output += TILE)
        for (size_t row = 0; row < row_count; row += TILE)
            rough_dot_tile(rows + row * depth, weights + output * depth / 4, depth, &sums[row][output]);
}

EXPORT void edgestt_four_bit_sums_sdot(const int8_t *rows, uint32_t row_count, const int8_t *weights,
                                       uint32_t output_count, uint32_t depth, int32_t (*sums)[BLOCK_OUTPUTS]) {
    four_bit_sums(rows, row_count, weights, output_count, depth, sums, true);
}

EXPORT void edgestt_worker_sdot(const void *task, uint32_t item) {
    const IntegerKernels kernels = {
        edgestt_sums_sdot, edgestt_headroom_sums_sdot, edgestt_rough_sums_sdot, edgestt_four_bit_sums_sdot, 0, CODE_OFFSET};
    work_on(task, item, kernels);
}
#endif
#endif
