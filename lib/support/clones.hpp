#pragma once

/// Has a function compiled twice, and the processor's own version called.
#ifdef __x86_64__
#define SLABIO_ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define SLABIO_ALSO_FOR_AVX2
#endif
