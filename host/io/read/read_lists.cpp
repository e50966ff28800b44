// "user item item ..." a line.
#include <algorithm>

#include "io/rows/row_source.hpp"

namespace itemsim {

void read_lists(RowSource& source) {
  source.report.format = LogFormat::lists;
  const char newline = newline_of(source.input.head());
  source.read({newline}, [&](const Block& block, RowSink sink) {
    for_each_line(block, newline, [&](std::string_view line) {
      line = trimmed(line);
      const char* at = line.begin();
      const auto next_id = [&] {
        const char* begin = at;
        // The line is followed by a blank.
        while (*at > ' ' || !is_blank(*at)) ++at;
        const RawId id = read_id({begin, at});
        while (at != line.end() && is_blank(*at)) ++at;
        return id;
      };
      const RawId user = next_id();
      if (at == line.end()) sink.rows.name_user(user);
      while (at != line.end()) sink.rows.add(user, next_id());
    });
  });
}

}  // namespace itemsim
