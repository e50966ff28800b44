// Include before any Highway header. Vector code is built for AVX-512, AVX2, NEON and plain scalars.
// Scalable vectors are left out because they cannot stand in arrays.
#pragma once

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
