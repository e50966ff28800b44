#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "itemsim/log.hpp"
#include "log/arena.hpp"
#include "log/id_code.hpp"
#include "log/interner.hpp"

namespace itemsim {

// A time before its whole column is known.
struct RawTime {
  static constexpr std::int16_t kNoDate = INT16_MIN;

  // A date's Unix seconds, or a number in the column's unit.
  double value = std::numeric_limits<double>::quiet_NaN();
  // For a date, the days to add if the month turns out to come first, as it may in 03/04/2020.
  std::int16_t days_if_month_first = kNoDate;
};

inline constexpr double kSecondsADay = 86400;

// What turns a column's raw times into seconds.
struct TimeScale {
  bool month_first = false;
  // A number is multiplied by the one and divided by the other, so that it is rounded once.
  double seconds_a_unit = 1;
  double units_a_second = 1;

  [[nodiscard]] double seconds(RawTime time) const {
    if (time.days_if_month_first == RawTime::kNoDate) return time.value * seconds_a_unit / units_a_second;
    return month_first ? time.value + kSecondsADay * time.days_if_month_first : time.value;
  }
};

struct KeptColumns {
  bool ratings = false;
  bool times = false;
};

// Takes one thread's rows. The text of their ids must stay in place until `flush`.
class alignas(64) RowWriter {
 public:
  RowWriter(KeptColumns kept, std::array<Interner*, 2> interners, int worker);

  // The rows that follow come after those of any lower `order`.
  void begin_block(std::int64_t order) { order_ = order; }

  // Skips a row that lacks an id.
  void add(const RawId& user, const RawId& item, double rating = 1, RawTime time = {}) {
    if (user.missing() || item.missing()) return skip();
    if (open_.size == room_) start_run();
    // Every place is read before any is written, since a load may wait until earlier stores have their addresses.
    const Run run = open_;
    const std::array waiting{ids_[0].waiting, ids_[1].waiting};
    open_.size = run.size + 1;
    ids_[0].put(user, run.codes[0] + run.size, waiting[0]);
    ids_[1].put(item, run.codes[1] + run.size, waiting[1]);
    if (run.ratings != nullptr) run.ratings[run.size] = rating;
    if (run.seconds != nullptr) {
      run.seconds[run.size] = time.value;
      run.day_shifts[run.size] = time.days_if_month_first;
    }
  }
  // Keeps the ratings of the rows that follow, whatever was asked for at first.
  void keep_ratings() {
    flush();
    kept_.ratings = true;
  }
  void skip() { ++skipped_; }
  // Counts a row whose event weighs 0.
  void drop_weightless() { ++weightless_; }
  // Makes a user known who may have no row.
  void name_user(const RawId& user);
  void flush();

  [[nodiscard]] std::int64_t rows() const { return rows_; }

 private:
  friend class RowCollector;
  static constexpr std::size_t kRunLength = 1024;

  // Consecutive rows. A column that holds only its default is null.
  struct Run {
    std::int64_t order = 0;
    std::size_t size = 0;
    std::array<IdCode*, 2> codes{};
    double* ratings = nullptr;
    double* seconds = nullptr;
    std::int16_t* day_shifts = nullptr;
  };

  struct IdColumn {
    Interner* interner = nullptr;
    Arena<IdCode> codes;
    IdCode largest = -1;
    std::size_t waiting = 0;
    std::array<Interner::Request, kRunLength> requests;

    void put(const RawId& id, IdCode* code, std::size_t request) {
      *code = id.number;
      if (id.number >= 0) return;
      requests[request] = {id.text, code};
      waiting = request + 1;
    }
    void resolve(std::span<const IdCode> run, int worker);
  };

  void start_run();

  KeptColumns kept_;
  int worker_;
  std::int64_t order_ = 0;
  std::int64_t rows_ = 0;
  std::int64_t skipped_ = 0;
  std::int64_t weightless_ = 0;
  std::size_t room_ = 0;
  Run open_;
  std::vector<Run> runs_;
  std::vector<IdCode> named_users_;
  std::array<IdColumn, 2> ids_;
  Arena<double> ratings_;
  Arena<double> seconds_;
  Arena<std::int16_t> day_shifts_;
};

// Builds Rows from the rows that several threads read.
class RowCollector {
 public:
  RowCollector(KeptColumns kept, int threads);

  [[nodiscard]] KeptColumns kept() const { return kept_; }
  RowWriter& writer(int worker) { return *writers_[worker]; }
  // The least memory that a row takes: in a writer, and beyond that while a column is held twice.
  [[nodiscard]] std::int64_t held_bytes_a_row() const {
    return static_cast<std::int64_t>(2 * sizeof(IdCode) + (kept_.ratings ? sizeof(double) : 0) +
                                     (kept_.times ? sizeof(double) : 0));
  }
  [[nodiscard]] std::int64_t finishing_bytes_a_row() const {
    return kept_.ratings || kept_.times ? sizeof(double) : sizeof(IdCode);
  }
  [[nodiscard]] std::int64_t skipped() const { return total(&RowWriter::skipped_); }
  [[nodiscard]] std::int64_t weightless() const { return total(&RowWriter::weightless_); }

  // Call it once, when every writer has flushed.
  Rows finish(TimeScale scale = {});

 private:
  [[nodiscard]] std::int64_t total(std::int64_t RowWriter::*count) const;
  std::shared_ptr<const Ids> finish_ids(int column, Array<std::int32_t>& indices);
  template <class Copy>
  void for_each_run(const Copy& copy) const;
  Array<double> gather(double* RowWriter::Run::*values, Arena<double> RowWriter::*arena, double otherwise);

  KeptColumns kept_;
  int threads_;
  std::array<std::unique_ptr<Interner>, 2> interners_;
  std::vector<std::unique_ptr<RowWriter>> writers_;
  std::vector<RowWriter::Run> runs_;
  std::vector<std::int64_t> starts_{0};
};

}  // namespace itemsim
