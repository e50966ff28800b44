#pragma once

// Marks logic that the CPU and the GPU share, so that both give the same bits.
#ifdef __CUDACC__
#define ITEMSIM_SHARED __host__ __device__
#else
#define ITEMSIM_SHARED
#endif
