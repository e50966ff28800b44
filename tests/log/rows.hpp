#pragma once

#include <string>
#include <vector>

#include "base/parallel.hpp"
#include "io/text/text.hpp"
#include "log/row_collector.hpp"

namespace itemsim {

struct TextRow {
  std::string user;
  std::string item;
  double rating = 1;
  double time = RawTime().value;
};

inline Rows rows_from(std::vector<TextRow> texts, int threads = 1) {
  RowCollector collector({true, true}, threads);
  parallel_ranges(std::ssize(texts), 1500, threads, [&](std::int64_t begin, std::int64_t end, int worker) {
    RowWriter& writer = collector.writer(worker);
    writer.begin_block(begin);
    for (std::int64_t at = begin; at < end; ++at) {
      const auto padded = [](std::string& id) {
        const std::size_t size = id.size();
        return read_id({id.append(8, ' ').data(), size});
      };
      writer.add(padded(texts[at].user), padded(texts[at].item), texts[at].rating, {texts[at].time});
    }
    writer.flush();
  });
  return collector.finish();
}

}  // namespace itemsim
