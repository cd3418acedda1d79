/* What the AVX-512 worker shares with the AVX2 one. */
#pragma once

#include "steps.h"

/* Weights with headroom are interleaved in groups of so many outputs, by words of so many inputs. */
enum { GROUP_OUTPUTS = 16, WORD = 4 };

EXPORT IntegerKernel edgestt_sums_avx2, edgestt_rough_sums_avx2;
EXPORT Worker edgestt_worker_avx2;
