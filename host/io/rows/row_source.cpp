#include "io/rows/row_source.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "io/text/values.hpp"

namespace itemsim {
namespace {

// A guess, for the progress bar.
constexpr double kGzipRatio = 4;

void merge_report(ReadReport part, const std::filesystem::path& path, ReadReport& whole) {
  const auto columns = [](const ReadReport& report) {
    return std::tie(report.header, report.user_column, report.item_column, report.rating_column);
  };
  if (whole.user_column.empty()) {
    part.bytes += whole.bytes;
    whole = std::move(part);
    return;
  }
  if (!part.user_column.empty() && columns(part) != columns(whole)) {
    throw InputError(
        fmt::format("{} has other columns than the files before it; --columns names those to read", path.string()));
  }
  whole.bytes += part.bytes;
  whole.title_lines += part.title_lines;
  whole.gzip |= part.gzip;
}

}  // namespace

LogBuilder::LogBuilder(KeptColumns kept, std::optional<DateOrder> date_order, int threads)
    : collector_(kept, threads), times_(threads, TimeReader(date_order)) {}

std::int64_t LogBuilder::add_block(std::int64_t order, int worker, const std::function<void(RowSink)>& add) {
  RowWriter& writer = collector_.writer(worker);
  const std::int64_t before = writer.rows();
  writer.begin_block(order);
  times_[worker].begin_block(order);
  add({writer, kept().times ? &times_[worker] : nullptr});
  writer.flush();
  return writer.rows() - before;
}

void LogBuilder::require_room(std::int64_t rows, std::string_view name) const {
  require_memory(rows * collector_.bytes_a_row(), fmt::format("reading {}", name),
                 "use fewer rows, or a machine with more memory");
}

Rows LogBuilder::finish(std::string_view name, ReadReport& report) {
  Rows rows = collector_.finish(TimeReader::month_comes_first(times_, name));
  report.rows = rows.size();
  report.skipped_rows = collector_.skipped();
  return rows;
}

void RowSource::read(const BlockFormat& format, const std::function<void(const Block&, RowSink)>& parse) {
  // A stream's length is unknown, so there must always be room for some more of it.
  constexpr std::int64_t kBlocksAhead = 256;
  constexpr int kBlockBits = 36;
  report.gzip = input.gzip();
  report.bytes = for_each_block(input, format, plan, [&](const Block& block, int worker) {
    const auto bytes = static_cast<double>(block.end - block.begin);
    const std::int64_t rows = builder.add_block(part << kBlockBits | block.index, first_worker + worker,
                                                [&](RowSink sink) { parse(block, sink); });
    if (input.size() && block.first) {
      const double blocks = static_cast<double>(*input.size()) / std::max(bytes, static_cast<double>(plan.bytes));
      builder.require_room(static_cast<std::int64_t>(static_cast<double>(rows) * blocks), input.name());
    } else if (!input.size() && block.index % kBlocksAhead == kBlocksAhead - 1) {
      builder.require_room(rows * kBlocksAhead, "more of " + input.name());
    }
    stage.advance(input.gzip() ? bytes / kGzipRatio : bytes);
  });
}

Rows read_files(const std::vector<std::filesystem::path>& paths, const std::string& name, const ReadOptions& options,
                KeptColumns kept, const BlockPlan& plan, Stage& stage, ReadReport& report,
                const std::function<void(RowSource&, const std::filesystem::path&)>& read) {
  std::vector<std::int64_t> sizes(paths.size());
  std::ranges::transform(paths, sizes.begin(), input_bytes);
  const std::int64_t total = std::reduce(sizes.begin(), sizes.end());
  stage.expect(total > 0 ? static_cast<double>(total) : HUGE_VAL);
  // One thread a file, if that keeps the threads about as busy or the files can only be read in order.
  const bool side_by_side = paths.size() > 1 && (std::ranges::max(sizes) * plan.threads <= total / 2 ||
                                                 folded(paths.front().extension().string()) == "gz");

  LogBuilder builder(kept, options.date_order, plan.threads);
  std::vector<ReadReport> reports(paths.size());
  parallel_tasks(std::ssize(paths), side_by_side ? plan.threads : 1, [&](std::int64_t part, int worker) {
    Input input(paths[part], options.encoding);
    if (input.head_is_all() && trimmed(input.head()).empty()) return;
    RowSource source{input, options, builder, stage, {side_by_side ? 1 : plan.threads, plan.bytes}, worker, part};
    read(source, paths[part]);
    reports[part] = std::move(source.report);
  });
  for (std::size_t part = 0; part < paths.size(); ++part) {
    if (reports[part].bytes > 0) merge_report(std::move(reports[part]), paths[part], report);
  }
  report.files = std::ssize(paths);
  Rows rows = builder.finish(name, report);
  if (report.format == LogFormat::json || report.format == LogFormat::jsonl) check_id_text(rows, name, plan.threads);
  return rows;
}

Rows deliver(Rows rows, const ReadReport& report, std::string_view name, const ReadOptions& options,
             const Execution& execution) {
  if (rows.size() == 0) {
    throw InputError(
        fmt::format("{} has no rows{}", name, report.skipped_rows > 0 ? " with both a user and an item" : ""));
  }
  for (const std::string& sentence : report.describe()) note(execution, fmt::format("{}: {}", name, sentence));
  for (const std::string_view mark : kMissingMarks) {
    if (rows.user_ids->find(mark) || rows.item_ids->find(mark)) {
      note(execution, fmt::format("{}: {} is read as an id, not as a missing one", name, shown(mark)));
    }
  }
  if (options.report != nullptr) *options.report = report;
  if (options.swap_roles) {
    std::swap(rows.users, rows.items);
    std::swap(rows.user_ids, rows.item_ids);
  }
  return rows;
}

void check_id_text(const Rows& rows, std::string_view name, int threads) {
  for (const Ids* ids : {rows.user_ids.get(), rows.item_ids.get()}) {
    parallel_for(ids->size(), threads, [&](std::int64_t index) {
      const std::string_view id = (*ids)[static_cast<std::int32_t>(index)];
      if (find_bad_byte(id) != nullptr) throw InputError(fmt::format("{}: the id {} is not text", name, shown(id)));
    });
  }
}

}  // namespace itemsim
