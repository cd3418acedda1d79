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
#if defined(__aarch64__)
#define QUOTIENT vdivq_f32
#else
static inline float32x4_t QUOTIENT(float32x4_t a, float32x4_t b) {
    float32x4_t guess = vrecpeq_f32(b);
    return a * guess * vrecpsq_f32(b, guess);
}
#endif
#include "worker.h"

/* A turn takes 16 inputs. Two products of bytes fit in 16 bits, and are then widened into the totals. The A53 runs in
 * order, so a row's steps are assembly, in which a product is next used four instructions after it is begun. */
#if defined(__aarch64__)
enum { TILE_ROWS = 4 };
#define LOW(n) "smull %[p" #n "].8h, %[row].8b, %[w" #n "].8b\n"
#define HIGH(n) "smlal2 %[p" #n "].8h, %[row].16b, %[w" #n "].16b\n"
#define WIDEN(n) "sadalp %[t" #n "].4s, %[p" #n "].8h\n"
#else
enum { TILE_ROWS = 1 }; /* It has half as many registers. */
#define LOW(n) "vmull.s8 %q[p" #n "], %e[row], %e[w" #n "]\n"
#define HIGH(n) "vmlal.s8 %q[p" #n "], %f[row], %f[w" #n "]\n"
#define WIDEN(n) "vpadal.s16 %q[t" #n "], %q[p" #n "]\n"
#endif
#define EACH(step) step(0) step(1) step(2) step(3)

INLINE void add_products(int32x4_t totals[TILE], int8x16_t row, const int8x16_t weights[TILE]) {
    int16x8_t products[TILE];
    __asm__(EACH(LOW) EACH(HIGH) EACH(WIDEN)
            : [t0] "+w"(totals[0]), [t1] "+w"(totals[1]), [t2] "+w"(totals[2]), [t3] "+w"(totals[3]),
              [p0] "=&w"(products[0]), [p1] "=&w"(products[1]), [p2] "=&w"(products[2]), [p3] "=&w"(products[3])
            : [row] "w"(row), [w0] "w"(weights[0]), [w1] "w"(weights[1]), [w2] "w"(weights[2]), [w3] "w"(weights[3]));
}

INLINE int32x4_t across(const int32x4_t totals[TILE]) {
    int32x2_t halves[TILE];
    for (int n = 0; n < TILE; n++) halves[n] = vadd_s32(vget_low_s32(totals[n]), vget_high_s32(totals[n]));
    return vcombine_s32(vpadd_s32(halves[0], halves[1]), vpadd_s32(halves[2], halves[3]));
}

#define DEFINE_SUMS(name, add)                                                                     \
    EXPORT void name(const int8_t *rows, uint32_t row_count, const int8_t *weights, uint32_t output_count, \
                     uint32_t depth, int32_t(*sums)[BLOCK_OUTPUTS]) {                              \
        for (size_t output = 0; output < output_count; output += TILE)                             \
            for (size_t row = 0; row < row_count; row += TILE_ROWS)                                \
                tile(rows + row * depth, weights + output * depth, depth, &sums[row][output], add); \
    }

INLINE void tile(const int8_t *rows, const int8_t *weights, size_t depth, int32_t *sums,
                 void (*add)(int32x4_t *, int8x16_t, const int8x16_t *)) {
    int32x4_t totals[TILE_ROWS][TILE] = {0};
    for (size_t i = 0; i < depth; i += 16) {
        int8x16_t some[TILE], inputs[TILE_ROWS];
        for (int n = 0; n < TILE; n++) some[n] = vld1q_s8(weights + n * depth + i);
        for (int row = 0; row < TILE_ROWS; row++) inputs[row] = vld1q_s8(rows + row * depth + i);
        __builtin_prefetch(weights + TILE * (depth + i));
        for (int row = 0; row < TILE_ROWS; row++) add(totals[row], inputs[row], some);
    }
    for (int row = 0; row < TILE_ROWS; row++) vst1q_s32(sums + row * BLOCK_OUTPUTS, across(totals[row]));
}

DEFINE_SUMS(edgestt_sums_neon, add_products)

EXPORT void edgestt_worker_neon(const void *task, uint32_t item) { work_on(task, item, edgestt_sums_neon); }

#if defined(__aarch64__)
INLINE void add_dot_products(int32x4_t totals[TILE], int8x16_t row, const int8x16_t weights[TILE]) {
    for (int n = 0; n < TILE; n++)
        __asm__(".arch armv8.2-a+dotprod\nsdot %0.4s, %1.16b, %2.16b" : "+w"(totals[n]) : "w"(row), "w"(weights[n]));
}

DEFINE_SUMS(edgestt_sums_sdot, add_dot_products)

EXPORT void edgestt_worker_sdot(const void *task, uint32_t item) { work_on(task, item, edgestt_sums_sdot); }
#endif
#endif
