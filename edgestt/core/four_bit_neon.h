/* NEON's products with 4-bit weights. A stretch of FOUR_BIT_DEPTH inputs is taken at a time: its codes are unpacked to
 * signed bytes, and its rows gathered, so that both lie in the first cache in the order in which a tile reads them.
 * Each is then [tile][turn][TILE] vectors. A lane's 32 products fit in 16 bits, so it is widened once for a stretch. */
#pragma once

#include <arm_neon.h>

#include "steps.h"
#include "vectors.h"

enum { TURNS = FOUR_BIT_DEPTH / 16, CODE_OFFSET = 8 };

typedef int8x16_t Stretch[TURNS][TILE];

INLINE void unpack_stretch(Stretch unpacked, const int8_t *weights, size_t depth) {
    const int8x16_t offset = vdupq_n_s8(CODE_OFFSET);
#pragma GCC unroll 2
    for (size_t unit = 0; unit < FOUR_BIT_DEPTH; unit += FOUR_BIT_UNIT)
        for (size_t n = 0; n < TILE; n++) {
            const uint8_t *codes = (const uint8_t *)weights + (n * depth + unit) / 2;
            __builtin_prefetch(codes + TILE * depth / 2);
#pragma GCC unroll 4
            for (size_t part = 0; part < 4; part++) {
                const uint8x16_t packed = vld1q_u8(codes + 16 * part);
                unpacked[unit / 16 + part][n] = (int8x16_t)(packed & 15) - offset;
                unpacked[unit / 16 + 4 + part][n] = (int8x16_t)(packed >> 4) - offset;
            }
        }
}

#if defined(__aarch64__)
/* Sixteen sums stay in v16 to v31, so this is assembly. A turn has its rows in v0 to v3, and its weights in v4 to v7. */
enum { FOUR_BIT_ROWS = 4 };
#define ROW_SUMS(step, row, a, b, c, d) step(a, row, 4) step(b, row, 5) step(c, row, 6) step(d, row, 7)
#define ALL_SUMS(step)                                                                                                 \
    ROW_SUMS(step, 0, 16, 17, 18, 19) ROW_SUMS(step, 1, 20, 21, 22, 23) ROW_SUMS(step, 2, 24, 25, 26, 27)              \
    ROW_SUMS(step, 3, 28, 29, 30, 31)
#define LOAD_TURN \
    "ldp q2, q3, [%[rows], 32]\nldp q6, q7, [%[weights], 32]\nldp q0, q1, [%[rows]], 64\nldp q4, q5, [%[weights]], 64\n"
#define FIRST_SUM(sum, row, n) "smull v" #sum ".8h, v" #row ".8b, v" #n ".8b\n"
#define LOW_SUM(sum, row, n) "smlal v" #sum ".8h, v" #row ".8b, v" #n ".8b\n"
#define HIGH_SUM(sum, row, n) "smlal2 v" #sum ".8h, v" #row ".16b, v" #n ".16b\n"
#define WIDE_SUM(sum, row, n) "saddlp v" #sum ".4s, v" #sum ".8h\n"
#define ZERO_SUM(sum, row, n) "movi v" #sum ".4s, 0\n"
#define DOT_SUM(sum, row, n) "sdot v" #sum ".4s, v" #row ".16b, v" #n ".16b\n"
#define PAIRS(into, other) "addp v" #into ".4s, v" #into ".4s, v" #other ".4s\n"
#define ADD_TO(row, sum) "add %[total" #row "].4s, %[total" #row "].4s, v" #sum ".4s\n"
#define FOUR_BIT_TILE(turns)                                                                                           \
    __asm__(turns PAIRS(16, 17) PAIRS(18, 19) PAIRS(20, 21) PAIRS(22, 23) PAIRS(24, 25) PAIRS(26, 27) PAIRS(28, 29)    \
                PAIRS(30, 31) PAIRS(16, 18) PAIRS(20, 22) PAIRS(24, 26) PAIRS(28, 30)                                  \
                ADD_TO(0, 16) ADD_TO(1, 20) ADD_TO(2, 24) ADD_TO(3, 28)                                                \
            : [rows] "+r"(rows), [weights] "+r"(weights), [total0] "+w"(sums[0]), [total1] "+w"(sums[SUMS_APART]),     \
              [total2] "+w"(sums[2 * SUMS_APART]), [total3] "+w"(sums[3 * SUMS_APART])                                 \
            :                                                                                                          \
            : "memory", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v16", "v17", "v18", "v19", "v20", "v21",      \
              "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31")
#define DOT_TILE FOUR_BIT_TILE(".arch armv8.2-a+dotprod\n" ALL_SUMS(ZERO_SUM) ".rept 16\n" LOAD_TURN ALL_SUMS(DOT_SUM) ".endr\n")
#else
/* It has half as many registers: eight sums in q8 to q15, two rows in q0 and q1, and the weights in q2 to q5. */
enum { FOUR_BIT_ROWS = 2 };
#define ROW_SUMS(step, row, a, b, c, d) step(a, row, (4, 5)) step(b, row, (6, 7)) step(c, row, (8, 9)) step(d, row, (10, 11))
#define ALL_SUMS(step) ROW_SUMS(step, (0, 1), 8, 9, 10, 11) ROW_SUMS(step, (2, 3), 12, 13, 14, 15)
#define LOW_HALF(low, high) ", d" #low
#define HIGH_HALF(low, high) ", d" #high
#define LOAD_TURN "vldm %[rows], {d0-d3}\nadd %[rows], #64\nvldm %[weights]!, {d4-d11}\n"
#define FIRST_SUM(sum, row, n) "vmull.s8 q" #sum LOW_HALF row LOW_HALF n "\n"
#define LOW_SUM(sum, row, n) "vmlal.s8 q" #sum LOW_HALF row LOW_HALF n "\n"
#define HIGH_SUM(sum, row, n) "vmlal.s8 q" #sum HIGH_HALF row HIGH_HALF n "\n"
#define WIDE_SUM(sum, row, n) "vpaddl.s16 q" #sum ", q" #sum "\n"
#define PAIRS(into, one, other) "vpadd.i32 d" #into ", d" #one ", d" #other "\n"
#define FOUR_BIT_TILE(turns)                                                                                           \
    __asm__(turns PAIRS(0, 16, 17) PAIRS(1, 18, 19) PAIRS(2, 20, 21) PAIRS(3, 22, 23) PAIRS(4, 24, 25)                 \
                PAIRS(5, 26, 27) PAIRS(6, 28, 29) PAIRS(7, 30, 31) PAIRS(16, 0, 1) PAIRS(17, 2, 3) PAIRS(18, 4, 5)     \
                PAIRS(19, 6, 7) "vadd.i32 %q[total0], q8\nvadd.i32 %q[total1], q9\n"                                   \
            : [rows] "+r"(rows), [weights] "+r"(weights), [total0] "+w"(sums[0]), [total1] "+w"(sums[SUMS_APART])      \
            :                                                                                                          \
            : "memory", "q0", "q1", "q2", "q3", "q4", "q5", "q8", "q9", "q10", "q11", "q12", "q13", "q14", "q15")
#define DOT_TILE __builtin_trap() /* It has no dot products. */
#endif

INLINE void four_bit_tile(const int8x16_t *rows, const int8x16_t *weights, int32x4_t *sums, bool has_dot) {
    enum { SUMS_APART = BLOCK_OUTPUTS / 4 };
    if (has_dot) DOT_TILE;
    else
        FOUR_BIT_TILE(LOAD_TURN ALL_SUMS(FIRST_SUM) ALL_SUMS(HIGH_SUM) ".rept 15\n" LOAD_TURN ALL_SUMS(LOW_SUM)
                          ALL_SUMS(HIGH_SUM) ".endr\n" ALL_SUMS(WIDE_SUM));
}

INLINE void four_bit_sums(const int8_t *rows, uint32_t row_count, const int8_t *weights, uint32_t output_count,
                          size_t depth, int32_t (*sums)[BLOCK_OUTPUTS], bool has_dot) {
    Stretch gathered[BLOCK_ROWS / TILE], unpacked;
    memset(sums, 0, row_count * sizeof *sums);
    for (size_t start = 0; start < depth; start += FOUR_BIT_DEPTH) {
        for (size_t row = 0; row < row_count; row++)
            for (size_t turn = 0; turn < TURNS; turn++)
                gathered[row / TILE][turn][row % TILE] = vld1q_s8(rows + row * depth + start + 16 * turn);
        for (size_t output = 0; output < output_count; output += TILE) {
            unpack_stretch(unpacked, weights + (output * depth + start) / 2, depth);
            for (size_t row = 0; row < row_count; row += FOUR_BIT_ROWS)
                four_bit_tile(&gathered[row / TILE][0][row % TILE], unpacked[0], (int32x4_t *)&sums[row][output], has_dot);
        }
    }
}
