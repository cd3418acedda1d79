#include "kernels.h"

#if defined(__aarch64__) || defined(__arm__)
#if defined(__arm__)
#pragma GCC target("arch=armv7-a", "fpu=neon")
#endif
#include <arm_neon.h>

/* Each instruction of the inner loop, for both instruction sets. Compilers reorder intrinsics so that the
 * in-order A53 waits for half its time, and on armv7 they spill. */
#if defined(__aarch64__)
typedef int8x16_t Value;
#define first_value vld1q_dup_s8
#define HALVES(to, bytes) "sshr %[" to "].16b, %[" bytes "].16b, #4\n"
#define ADD_LOW(op, sum, bytes, value) "s" op " %[" sum "].8h, %[" bytes "].8b, %[" value "].8b\n"
#define ADD_HIGH(op, sum, bytes, value) "s" op "2 %[" sum "].8h, %[" bytes "].16b, %[" value "].16b\n"
#define LOAD_VALUE(to) "ld1r {%[" to "].16b}, [%[values]], #1\n"
#define LOAD_COLUMN(to, index) "ldrh %w[" to "], [%[columns], #2 * (" index ")]\n"
#define LOAD_LEFT "ldr %q[left], [%[next]]\n"
#define LOAD_RIGHT "ldr %q[right], [%[next], #16]\n"
#define PREFETCH "prfm pldl1keep, [%[far]]\n"
#else
typedef int8x8_t Value;
#define first_value vld1_dup_s8
#define HALVES(to, bytes) "vshr.s8 %q[" to "], %q[" bytes "], #4\n"
#define ADD_LOW(op, sum, bytes, value) "v" op ".s8 %q[" sum "], %e[" bytes "], %P[" value "]\n"
#define ADD_HIGH(op, sum, bytes, value) "v" op ".s8 %q[" sum "], %f[" bytes "], %P[" value "]\n"
#define LOAD_VALUE(to) "vld1.8 {%P[" to "][]}, [%[values]]!\n"
#define LOAD_COLUMN(to, index) "ldrh %[" to "], [%[columns], #2 * (" index ")]\n"
#define LOAD_LEFT "vld1.8 {%e[left], %f[left]}, [%[next]]!\n"
#define LOAD_RIGHT "vld1.8 {%e[right], %f[right]}, [%[next]]\n"
#define PREFETCH "pld [%[far]]\n"
#endif
#define ADDRESS(to, column) "add %[" to "], %[panel], %[" column "], lsl #5\n"

/* One input. The eight sums take turns. The loads stand together, half a turn before the next input needs
 * them, since the A53 finishes instructions in order. `fetch` is the step of a prefetch that fits in this turn. */
#define TURN(op, index, value, next_value, fetch)                                                  \
    HALVES("left_halves", "left") HALVES("right_halves", "right")                                  \
    ADD_LOW(op, "whole0", "left", value) ADD_HIGH(op, "whole1", "left", value)                     \
    ADD_LOW(op, "whole2", "right", value) ADD_HIGH(op, "whole3", "right", value)                   \
    LOAD_LEFT LOAD_RIGHT ADDRESS("next", "column") LOAD_VALUE(next_value) fetch                    \
    LOAD_COLUMN("column", index " + 3")                                                            \
    ADD_LOW(op, "high0", "left_halves", value) ADD_HIGH(op, "high1", "left_halves", value)         \
    ADD_LOW(op, "high2", "right_halves", value) ADD_HIGH(op, "high3", "right_halves", value)

/* `op` is "mull" to begin the sums, or "mlal" to add to them. Two entries fill a cache line. */
#define TWO_TURNS(index, op)                                                                       \
    TURN(op, index, "even", "odd", PREFETCH LOAD_COLUMN("far", index " + 16"))                     \
    TURN("mlal", index " + 1", "odd", "even", ADDRESS("far", "far"))

_Static_assert(GROUP == 16 && READ_AHEAD == 16 && ENTRY_BYTES == 1 << 5, "the assembly spells these out");

static inline void widen(int32_t *sums, int16x8_t first, int16x8_t second) {
    int32x4_t a = vld1q_s32(sums), b = vld1q_s32(sums + 4), c = vld1q_s32(sums + 8), d = vld1q_s32(sums + 12);
    vst1q_s32(sums, vaddw_s16(a, vget_low_s16(first)));
    vst1q_s32(sums + 4, vaddw_s16(b, vget_high_s16(first)));
    vst1q_s32(sums + 8, vaddw_s16(c, vget_low_s16(second)));
    vst1q_s32(sums + 12, vaddw_s16(d, vget_high_s16(second)));
}

/* Masking out the low halves is avoided: whole bytes are summed, which may wrap around in 16 bits, and
 * taking away 16 times the high halves' sum leaves the low halves' sum exactly. */
void edgestt_kernel_neon(const uint8_t *panel, const uint16_t *columns, const int8_t *values, uint32_t count,
                         int32_t *sums) {
    memset(sums, 0, SUMS * sizeof(int32_t));
    const int8_t *entry = (const int8_t *)panel + columns[0] * ENTRY_BYTES;
    int8x16_t left = vld1q_s8(entry), right = vld1q_s8(entry + 16), left_halves, right_halves;
    Value even = first_value(values++), odd;
    uintptr_t column = columns[2], next = (uintptr_t)(panel + columns[1] * ENTRY_BYTES), far = next;
    for (const uint16_t *end = columns + count; columns < end; columns += GROUP) {
        int16x8_t whole0, whole1, whole2, whole3, high0, high1, high2, high3;
        __asm__(TWO_TURNS("0", "mull") ".irp i, 2, 4, 6, 8, 10, 12, 14\n" TWO_TURNS("\\i", "mlal") ".endr\n"
                : [whole0] "=&w"(whole0), [whole1] "=&w"(whole1), [whole2] "=&w"(whole2), [whole3] "=&w"(whole3),
                  [high0] "=&w"(high0), [high1] "=&w"(high1), [high2] "=&w"(high2), [high3] "=&w"(high3),
                  [left] "+w"(left), [right] "+w"(right), [even] "+w"(even), [odd] "=&w"(odd),
                  [left_halves] "=&w"(left_halves), [right_halves] "=&w"(right_halves),
                  [values] "+r"(values), [column] "+r"(column), [next] "+r"(next), [far] "+r"(far)
                : [panel] "r"(panel), [columns] "r"(columns)
                : "memory");
        widen(sums, vmlsq_n_s16(whole0, high0, 16), vmlsq_n_s16(whole1, high1, 16));
        widen(sums + 16, vmlsq_n_s16(whole2, high2, 16), vmlsq_n_s16(whole3, high3, 16));
        widen(sums + 32, high0, high1);
        widen(sums + 48, high2, high3);
    }
}

/* Sixteen inputs by four outputs. Two products of bytes fit in 16 bits, and are then widened into the totals. */
#if defined(__aarch64__)
#define FIRST_PRODUCT(n) "smull %[pair" #n "].8h, %[weights" #n "].8b, %[values].8b\n"
#define SECOND_PRODUCT(n) "smlal2 %[pair" #n "].8h, %[weights" #n "].16b, %[values].16b\n"
#define ADD_PAIRS(n) "sadalp %[total" #n "].4s, %[pair" #n "].8h\n"
#else
#define FIRST_PRODUCT(n) "vmull.s8 %q[pair" #n "], %e[weights" #n "], %e[values]\n"
#define SECOND_PRODUCT(n) "vmlal.s8 %q[pair" #n "], %f[weights" #n "], %f[values]\n"
#define ADD_PAIRS(n) "vpadal.s16 %q[total" #n "], %q[pair" #n "]\n"
#endif
#define FOUR_TIMES(step) step(0) step(1) step(2) step(3)
#define RESULTS(n) [total##n] "+w"(totals[n]), [pair##n] "=&w"(pair##n)
#define WEIGHTS(n) [weights##n] "w"(vld1q_s8(rows[n] + part))

void edgestt_dense_kernel_neon(const int8_t *weights, const int8_t *inputs, uint32_t depth, int32_t *sums) {
    for (size_t first = 0; first < SUMS; first += 4, weights += 4 * depth) {
        int32x4_t totals[4] = {0};
        const int8_t *rows[4] = {weights, weights + depth, weights + 2 * depth, weights + 3 * depth};
        for (size_t i = 0; i < depth; i += 64) {
            __builtin_prefetch(weights + 4 * (depth + i));
#pragma GCC unroll 4
            for (size_t part = 0; part < 64; part += 16) {
                int16x8_t pair0, pair1, pair2, pair3;
                __asm__(FOUR_TIMES(FIRST_PRODUCT) FOUR_TIMES(SECOND_PRODUCT) FOUR_TIMES(ADD_PAIRS)
                        : RESULTS(0), RESULTS(1), RESULTS(2), RESULTS(3)
                        : WEIGHTS(0), WEIGHTS(1), WEIGHTS(2), WEIGHTS(3), [values] "w"(vld1q_s8(inputs + i + part)));
            }
            for (int n = 0; n < 4; n++) rows[n] += 64;
        }
        int32x2_t halves[4];
        for (int n = 0; n < 4; n++) halves[n] = vadd_s32(vget_low_s32(totals[n]), vget_high_s32(totals[n]));
        vst1q_s32(sums + first, vcombine_s32(vpadd_s32(halves[0], halves[1]), vpadd_s32(halves[2], halves[3])));
    }
}

#if defined(__aarch64__)
EXPORT void edgestt_dense_kernel_sdot(const int8_t *weights, const int8_t *inputs, uint32_t depth, int32_t *sums) {
    for (size_t first = 0; first < SUMS; first += 8, weights += 8 * depth) {
        int32x4_t totals[8] = {0};
        for (size_t i = 0; i < depth; i += 32)
#pragma GCC unroll 16
            for (size_t n = 0; n < 16; n++)
                __asm__(".arch armv8.2-a+dotprod\nsdot %0.4s, %1.16b, %2.16b"
                        : "+w"(totals[n % 8])
                        : "w"(vld1q_s8(weights + n % 8 * depth + i + n / 8 * 16)), "w"(vld1q_s8(inputs + i + n / 8 * 16)));
#pragma GCC unroll 2
        for (size_t n = 0; n < 8; n += 4)
            vst1q_s32(sums + first + n, vpaddq_s32(vpaddq_s32(totals[n], totals[n + 1]), vpaddq_s32(totals[n + 2], totals[n + 3])));
    }
}
#endif
#endif
