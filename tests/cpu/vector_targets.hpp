#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <array>
#include <cstdint>

namespace itemsim::testing {

// Runs `check` as on this processor, then as on one without AVX-512, and as on one without AVX2 too.
template <class Check>
void on_each_instruction_set(Check check) {
  constexpr std::int64_t kAvx512 = HWY_AVX2 - 1;
  for (const std::int64_t missing : std::array<std::int64_t, 3>{0, kAvx512, kAvx512 | HWY_AVX2}) {
    SCOPED_TRACE(::testing::Message() << "without the targets " << missing);
    hwy::DisableTargets(missing);
    check();
  }
  hwy::DisableTargets(0);
}

}  // namespace itemsim::testing
