#include "io/table/escape.hpp"

#include <rapidjson/writer.h>

#include <algorithm>

#include "io/table/table_scan.hpp"
#include "io/text/values.hpp"
#include "itemsim/output.hpp"

namespace itemsim {

bool is_formula(std::string_view text) {
  while (!text.empty() && (text[0] == '\'' || static_cast<unsigned char>(text[0]) <= ' ')) text.remove_prefix(1);
  if (text.empty()) return false;
  const bool signed_or_at = text[0] == '+' || text[0] == '-' || text[0] == '@';
  return text[0] == '=' || (signed_or_at && text.find_first_of("(|!") != std::string_view::npos);
}

void append_json_string(std::string& out, std::string_view text) {
  struct Appender {
    using Ch [[maybe_unused]] = char;
    std::string& out;
    void Put(char byte) { out += byte; }
    void Flush() {}
  } appender{out};
  rapidjson::Writer<Appender>(appender).String(text.empty() ? "" : text.data(),
                                               static_cast<rapidjson::SizeType>(text.size()));
}

void append_cell(std::string& out, std::string_view text, char separator) {
  // Readers trim what is not quoted, and spreadsheets may divide at any of these separators.
  const auto special = [&](char byte) {
    return byte == separator || byte == '"' || byte == '\n' || byte == '\r' || byte == '\t' || byte == ';' ||
           byte == ',';
  };
  const bool quote = std::ranges::any_of(text, special) || unpadded(text) != text || is_missing_mark(text);
  if (quote) out += '"';
  if (is_formula(text)) out += '\'';
  for (const char byte : text) {
    if (byte == '"') out += '"';
    out += byte;
  }
  if (quote) out += '"';
}

}  // namespace itemsim
