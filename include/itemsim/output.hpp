// What any output needs: a file that appears whole or not at all, and ids that stay text.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "itemsim/execution.hpp"

namespace itemsim {

/// Call before long work. Throws OptionError if an output is also an input, lies in an input folder or
/// is named twice, or if standard input is; FileError if an output cannot be created. Skips empty paths.
void check_paths(const std::vector<std::filesystem::path>& inputs, const std::vector<std::filesystem::path>& outputs);

/// The file appears whole or not at all. "-" is standard output; a pipe, a device or a symbolic link is
/// written through; a name that ends in .gz is compressed.
void write_text(const std::filesystem::path& path, std::string_view text);

/// The same for long text: several threads call format(piece, text) with an empty string to append
/// to, and the pieces are written in order. About 1 MB a piece is best.
void write_pieces(const std::filesystem::path& path, std::int64_t pieces,
                  const std::function<void(std::int64_t, std::string&)>& format, const Execution& execution = {});

/// For a signal handler that is about to end the process: lets outputs that are being put in place
/// get there, and removes unfinished ones.
void abandon_outputs() noexcept;

/// Appends `text` in quotes, escaped.
void append_json_string(std::string& out, std::string_view text);

/// Appends a CSV or TSV cell: quoted where it must be, and after an apostrophe if a spreadsheet would
/// run it.
void append_cell(std::string& out, std::string_view text, char separator = ',');

/// Appends the shortest text that reads back as the same score.
void append_score(std::string& out, float score);

}  // namespace itemsim
