#include "io/rows/row_source.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/message.hpp"
#include "base/parallel.hpp"
#include "io/rows/id_checks.hpp"

namespace itemsim {
namespace {

// A guess, for the progress bar.
constexpr double kCompressionRatio = 4;

void merge_report(ReadReport part, const Part& file, ReadReport& whole) {
  if (whole.bytes == 0) {
    whole = std::move(part);
    return;
  }
  const auto columns = [](const ReadReport& report) {
    return std::tie(report.header, report.user_column, report.item_column, report.rating_column);
  };
  if (columns(part) != columns(whole) && !part.user_column.empty() && !whole.user_column.empty()) {
    throw InputError(
        message("{} has other columns than the files before it; `--columns` names those to read", file.path.string()));
  }
  if (whole.user_column.empty()) std::swap(whole, part);
  whole.bytes += part.bytes;
  whole.title_lines += part.title_lines;
  whole.rated |= part.rated;
  if (whole.compression.empty()) whole.compression = part.compression;
  if (whole.spare_user_column.empty()) whole.spare_user_column = part.spare_user_column;
  if (whole.warnings.empty()) whole.warnings = part.warnings;
}

// A report without bytes is of an empty file.
ReadReport merged_report(std::vector<ReadReport> reports, const std::vector<Part>& parts) {
  ReadReport whole;
  std::vector<std::string> empty;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    if (reports[part].bytes == 0) {
      empty.push_back(parts[part].path.string());
    } else {
      merge_report(std::move(reports[part]), parts[part], whole);
    }
  }
  if (!empty.empty())
    whole.warnings.push_back(fmt::format("files that are empty: {}, such as {}", empty.size(), empty.front()));
  whole.files = std::ssize(parts);
  return whole;
}

}  // namespace

void RowSource::read(BlockFormat format, const std::function<void(const Block&, RowSink)>& parse) {
  constexpr int kBlockBits = 36;
  // Half a score is another number. JSON, which goes by offsets, has its closing bracket.
  format.must_end_line = scores && !format.by_offset;
  builder.require_events(report, input.name());
  report.compression = input.compression();
  report.bytes = for_each_block(input, format, plan, [&](const Block& block, int worker) {
    const std::int64_t bytes = block.end - block.begin;
    builder.add_block(part << kBlockBits | block.index, first_worker + worker, [&](RowSink sink) {
      // Counts decide which rows are interactions.
      if (report.ratings_are_counts) sink.rows.keep_ratings();
      parse(block, sink);
    });
    builder.watch_memory(bytes, input.size() ? all_bytes : 0);
    stage.advance(static_cast<double>(bytes) / (report.compression.empty() ? 1 : kCompressionRatio));
  });
}

Rows read_files(const std::vector<Part>& parts, const std::string& name, const ReadOptions& options, KeptColumns kept,
                const BlockPlan& plan, Stage& stage, ReadReport& report, const std::function<void(RowSource&)>& read) {
  std::vector<std::int64_t> sizes(parts.size());
  std::ranges::transform(parts, sizes.begin(), input_bytes, &Part::path);
  const std::int64_t total = std::reduce(sizes.begin(), sizes.end());
  stage.expect(total > 0 ? static_cast<double>(total) : HUGE_VAL);
  // One thread a file, if that keeps the threads about as busy or the files can only be read in order.
  const bool side_by_side = parts.size() > 1 && (std::ranges::max(sizes) * plan.threads <= total / 2 ||
                                                 has_compressed_name(parts.front().path));
  const BlockPlan file_plan{side_by_side ? 1 : plan.threads, plan.bytes};

  LogBuilder builder(name, kept, options, plan.threads);
  std::vector<ReadReport> reports(parts.size());
  parallel_tasks(std::ssize(parts), side_by_side ? plan.threads : 1, [&](std::int64_t part, int worker) {
    Input input(parts[part].path, options.encoding);
    if (input.head_is_all() && trimmed(input.head()).empty()) return;
    RowSource source{input,   options, ColumnChoice(options.columns, !options.event_weights.empty(), parts[part]),
                     builder, stage,   file_plan,
                     worker,  part,    total};
    read(source);
    reports[part] = std::move(source.report);
  });
  report = merged_report(std::move(reports), parts);
  Rows rows = builder.finish(report);
  if (report.format == LogFormat::json || report.format == LogFormat::jsonl) check_id_text(rows, name, plan.threads);
  return rows;
}

}  // namespace itemsim
