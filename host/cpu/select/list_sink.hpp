#pragma once

#include <cstdint>
#include <span>

#include "base/list_writer.hpp"
#include "model/keys.hpp"

namespace itemsim::cpu {

// Stores each item's sorted keys as its finished list.
class ListSink {
 public:
  ListSink(std::int32_t items, int threads, Normalize normalize) : writer_(items, threads), normalize_(normalize) {}

  void store(std::int32_t item, std::span<const Key> keys, int worker) {
    const std::span<Entry> list = writer_.append(item, keys.size(), worker);
    std::ranges::transform(keys, list.begin(), entry_of);
    if (normalize_ != Normalize::none) {
      writer_.shorten(item, normalize_list(list.data(), static_cast<std::int32_t>(list.size()), normalize_));
    }
  }

  Lists finish() { return writer_.finish(); }

 private:
  ListWriter writer_;
  Normalize normalize_;
};

}  // namespace itemsim::cpu
