/* Floats, LANES at a time, in whatever instructions the including file has chosen. */
#pragma once

#include "common.h"

typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef int32_t Ints __attribute__((vector_size(4 * LANES)));

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

INLINE Floats load(const float *at) {
    Floats values;
    memcpy(&values, at, sizeof values);
    return values;
}

INLINE void store(float *at, Floats values) { memcpy(at, &values, sizeof values); }

INLINE Floats all(float value) { return value - (Floats){0}; }

#ifndef HAS_OWN_COMPARISONS
INLINE Floats choose(Ints where, Floats yes, Floats no) { return (Floats)((where & (Ints)yes) | (~where & (Ints)no)); }
INLINE Floats larger(Floats a, Floats b) { return choose(a > b, a, b); }
INLINE Floats smaller(Floats a, Floats b) { return choose(a < b, a, b); }
INLINE Floats quotient(Floats a, Floats b) { return a / b; }
#else
INLINE Floats larger(Floats a, Floats b) { return (Floats)LARGER(a, b); }
INLINE Floats smaller(Floats a, Floats b) { return (Floats)SMALLER(a, b); }
INLINE Floats quotient(Floats a, Floats b) { return (Floats)QUOTIENT(a, b); }
#endif

/* An in-order core waits for each result. So a long formula is worked out a step at a time, for so many vectors. */
enum { GROUP_VECTORS = LANES == 4 ? 4 : 2, GROUP_FLOATS = GROUP_VECTORS * LANES };
#define FOR_GROUP(n) UNROLLED for (int n = 0; n < GROUP_VECTORS; n++)

INLINE float sum_of(Floats values) {
    float total = 0;
    for (int lane = 0; lane < LANES; lane++) total += values[lane];
    return total;
}

INLINE void find_extremes(const float *values, uint32_t count, float *low, float *high) {
    Floats lows[GROUP_VECTORS], highs[GROUP_VECTORS];
    FOR_GROUP(n) lows[n] = highs[n] = all(values[0]);
    uint32_t i = 0;
    for (; i + GROUP_FLOATS <= count; i += GROUP_FLOATS) {
        FOR_GROUP(n) lows[n] = smaller(lows[n], load(values + i + n * LANES));
        FOR_GROUP(n) highs[n] = larger(highs[n], load(values + i + n * LANES));
    }
    for (; i < count; i++) lows[0] = smaller(lows[0], all(values[i])), highs[0] = larger(highs[0], all(values[i]));
    FOR_GROUP(n) lows[0] = smaller(lows[0], lows[n]), highs[0] = larger(highs[0], highs[n]);
    *low = lows[0][0], *high = highs[0][0];
    for (int lane = 1; lane < LANES; lane++) {
        *low = lows[0][lane] < *low ? lows[0][lane] : *low;
        *high = highs[0][lane] > *high ? highs[0][lane] : *high;
    }
}

/* Adding this to a small float leaves the nearest whole number in its low bits. */
#define ROUNDER 0x1.8p23f

/* In place. Within a part in 10,000. It never gives a denormal, whose arithmetic is slow. */
INLINE void powers_of_two(Floats x[GROUP_VECTORS]) {
    Floats rounded[GROUP_VECTORS], power[GROUP_VECTORS];
    FOR_GROUP(n) x[n] = smaller(larger(x[n], all(-80)), all(80));
    FOR_GROUP(n) rounded[n] = x[n] + ROUNDER;
    FOR_GROUP(n) x[n] -= __builtin_convertvector((Ints)rounded[n] - (Ints)all(ROUNDER), Floats);
    FOR_GROUP(n) power[n] = 0.0558755f + x[n] * 0.0096181f;
    FOR_GROUP(n) power[n] = 0.2402265f + x[n] * power[n];
    FOR_GROUP(n) power[n] = 0.6931472f + x[n] * power[n];
    FOR_GROUP(n) power[n] = 1 + x[n] * power[n];
    FOR_GROUP(n) x[n] = (Floats)((Ints)power[n] + ((Ints)rounded[n] << 23));
}

#define LOG2_E 1.4426950f

/* x times the sigmoid of a gate. `exponents` are the gates times -LOG2_E, and are spoilt. */
INLINE void times_sigmoids(Floats x[GROUP_VECTORS], Floats exponents[GROUP_VECTORS]) {
    powers_of_two(exponents);
    FOR_GROUP(n) x[n] = quotient(x[n], 1 + exponents[n]);
}
