/* Floats, LANES at a time, in whatever instructions the including file has chosen. */
#pragma once

#include "common.h"

typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef int32_t Ints __attribute__((vector_size(4 * LANES)));

#define INLINE static inline __attribute__((always_inline))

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

INLINE float sum_of(Floats values) {
    float total = 0;
    for (int lane = 0; lane < LANES; lane++) total += values[lane];
    return total;
}

/* Adding this to a small float leaves the nearest whole number in its low bits. */
#define ROUNDER 0x1.8p23f

/* Within a part in 10,000. It never gives a denormal, whose arithmetic is slow. */
INLINE Floats power_of_two(Floats x) {
    x = smaller(larger(x, all(-80)), all(80));
    Ints whole = (Ints)(x + ROUNDER) - (Ints)all(ROUNDER);
    Floats rest = x - __builtin_convertvector(whole, Floats);
    Floats power = 1 + rest * (0.6931472f + rest * (0.2402265f + rest * (0.0558755f + rest * 0.0096181f)));
    return (Floats)((Ints)power + (whole << 23));
}

#define LOG2_E 1.4426950f

INLINE Floats times_sigmoid(Floats x, Floats gate) { return quotient(x, 1 + power_of_two(gate * -LOG2_E)); }

/* The tanh form. */
INLINE Floats gelu(Floats x) {
    const float linear = -1.5957691f * LOG2_E;
    return quotient(x, 1 + power_of_two(x * (linear + linear * 0.044715f * x * x)));
}
