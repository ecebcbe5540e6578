#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/byte_source.h"

namespace samegrind {

/// Lines from a stream, through a buffer that holds little more than one line. Each is followed by
/// its CR or LF, or by a zero.
class LineReader {
 public:
  explicit LineReader(ByteSource source) : source_(std::move(source)) {}
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;

  /// Gives the next line without its LF or CRLF, or returns false. Any call ends the line's life.
  bool next(std::string_view& line) {
    ++number_;
    size_t size = rest_.find('\n');
    if (size == std::string_view::npos && !find_end_of_line(size)) {
      --number_;
      return false;
    }
    line = {rest_.data(), size};
    rest_.remove_prefix(size + (size < rest_.size() ? 1 : 0));
    if (line.ends_with('\r')) line.remove_suffix(1);
    return true;
  }

  /// The next bytes, and fewer only at the end or before damage, which `next` then reports.
  std::string_view peek(size_t size);
  /// Passes over bytes that `peek` gave.
  void skip(size_t size);

  /// What is buffered, up to a zero; and passing over whole lines of it.
  [[nodiscard]] const char* buffered() const { return rest_.data(); }
  void skip_lines(size_t bytes, size_t lines) {
    rest_.remove_prefix(bytes);
    number_ += lines;
  }

  /// Of the last line, or of the one that could not be read.
  [[nodiscard]] uint64_t number() const { return number_; }

 private:
  bool find_end_of_line(size_t& size);
  bool read_more();

  ByteSource source_;
  std::string buffer_;
  std::string_view rest_;
  uint64_t number_ = 0;
};

}  // namespace samegrind
