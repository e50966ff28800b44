// Preloaded by `run.py --avx2`, it holds Highway to AVX2 in every process.
#include <hwy/targets.h>

namespace {

// A better target has a lower bit.
[[gnu::constructor]] void disable_better_targets() { hwy::DisableTargets(HWY_AVX2 - 1); }

}  // namespace
