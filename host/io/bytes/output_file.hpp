#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/stage.hpp"
#include "io/bytes/file.hpp"

namespace itemsim {

// Formats a piece and returns its text, which stays in place until the worker's next piece.
using PieceFormatter = std::function<std::string_view(std::int64_t piece, int worker)>;

// A file that has no name, or a hidden one, until `commit`. What is not a regular file is written
// through.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Formats, compresses and writes in parallel. Advances the stage by 1 in all. Call it once.
  void write(std::int64_t pieces, int threads, Stage& stage, const PieceFormatter& format);

  // Puts all the files in place, or none.
  static void commit(std::span<OutputFile* const> files);
  void commit() { commit(std::array{this}); }

 private:
  static void put_in_place(std::span<OutputFile* const> waiting);
  void create_beside_target();
  void write_bytes(std::string_view bytes, std::int64_t offset) const;
  void give_hidden_name();
  void drop_hidden_name();

  std::string name_;
  bool gzip_;
  std::filesystem::path target_;  // empty if written through
  std::string hidden_;            // the file's name for now, if it has one
  bool replaces_ = false;
  File file_;
};

// Where writing to `path` ends up, after symbolic links, or nothing if it is written through.
std::filesystem::path replaced_file(const std::filesystem::path& path);

}  // namespace itemsim
