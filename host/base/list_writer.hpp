#pragma once

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <span>
#include <vector>

#include "itemsim/lists.hpp"

namespace itemsim {

// Fills Lists from several threads, in any order of rows, with no more memory than the entries need.
class ListWriter {
 public:
  ListWriter(std::int32_t rows, int threads) : lists_(rows), workers_(threads) {}

  // Makes the row's list `length` long and returns it to be filled.
  std::span<Entry> append(std::int32_t row, std::size_t length, int worker) {
    Worker& mine = workers_[worker];
    if (mine.room.size() < length) {
      mine.block_size = std::min(4 * mine.block_size, kLargestBlock);
      Array<Entry> block(std::max(mine.block_size, length));
      mine.room = block;
      const std::lock_guard lock(mutex_);
      lists_.adopt(std::move(block));
    }
    const std::span<Entry> list = mine.room.first(length);
    mine.room = mine.room.subspan(length);
    lists_.set(row, list);
    return list;
  }

  void shorten(std::int32_t row, std::size_t length) { lists_.set(row, lists_[row].first(length)); }

  Lists finish() { return std::move(lists_); }

 private:
  static constexpr std::size_t kLargestBlock = std::size_t{1} << 22;

  struct alignas(64) Worker {
    std::span<Entry> room;
    std::size_t block_size = std::size_t{1} << 12;
  };

  Lists lists_;
  std::vector<Worker> workers_;
  std::mutex mutex_;
};

}  // namespace itemsim
