/* The inner loops of network.c, for each instruction set: a sparse one and a dense one.
 *
 * The sparse one reads panels. A panel has an entry of 32 bytes for each input. A byte holds either
 * one int8 weight, or two 4-bit weights; the kernel does not know which. For each of the 32 positions it
 * sums, over the inputs that are not zero,
 *
 *     sums[j]      = input * (the byte's low four bits, 0..15)
 *     sums[32 + j] = input * (the byte's high four bits, -8..7)
 *
 * Sixteen such products fit in 16 bits, so the vector kernels widen only once per GROUP inputs.
 */
#pragma once

#include "common.h"

enum { ENTRY_BYTES = 32, SUMS = 64, GROUP = 16, READ_AHEAD = 16 };

/* `count` is a multiple of GROUP, values lie in -127..127, and READ_AHEAD more of both can be read. */
typedef void Kernel(const uint8_t *panel, const uint16_t *columns, const int8_t *values, uint32_t count,
                    int32_t *sums);

/* sums[j] = weights[j] . inputs, for int8 weights [SUMS][depth]. The depth is a multiple of 64. */
typedef void DenseKernel(const int8_t *weights, const int8_t *inputs, uint32_t depth, int32_t *sums);

EXPORT Kernel edgestt_kernel_plain;
EXPORT DenseKernel edgestt_dense_kernel_plain;
#if defined(__x86_64__)
EXPORT Kernel edgestt_kernel_avx2;
EXPORT DenseKernel edgestt_dense_kernel_avx2;
#elif defined(__aarch64__) || defined(__arm__)
EXPORT Kernel edgestt_kernel_neon;
EXPORT DenseKernel edgestt_dense_kernel_neon;
#endif
