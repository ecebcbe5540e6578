// Takes a profile apart into lines, and those into numbers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/files.h"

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

/// A breach of the grammar. The reader adds the line.
class SyntaxError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A cursor over the numbers on one line of a profile. Most of the reader's time is spent here, so
/// its address never leaves the inlined code, and it lives in two registers. The text must be
/// followed by a byte that is no digit or sign, as the lines of a `LineReader` are.
class Fields {
 public:
  explicit Fields(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {
    skip_blanks();
  }

  [[nodiscard]] bool empty() const { return at_ == end_; }

  /// Takes the character if it comes next.
  [[gnu::always_inline]] bool accept(char c) {
    if (empty() || *at_ != c) return false;
    ++at_;
    skip_blanks();
    return true;
  }

  /// A decimal or `0x` number. `what` names it in an error.
  [[gnu::always_inline]] uint64_t number(const char* what, char separator = ' ') {
    const char* start = at_;
    uint64_t value = digit(*at_);
    if (value < 10) [[likely]] {
      for (++at_; digit(*at_) < 10; ++at_) value = value * 10 + digit(*at_);
      constexpr ptrdiff_t safe_digits = 19;
      if (at_ - start <= safe_digits) [[likely]] {
        if (at_ == end_) return value;
        if (*at_ == separator) [[likely]] {
          at_ += separator == ' ' ? 1 : 0;
          skip_blanks();
          return value;
        }
      }
    }
    return take(unusual_number({start, end_}, what));
  }

  /// An absolute position, or `*`, `+n` or `-n` from `base`.
  [[gnu::always_inline]] uint64_t position(uint64_t base) {
    const char sign = *at_;
    if (sign == '*') {
      at_ += at_[1] == ' ' && at_ + 1 != end_ ? 2 : 1;
      skip_blanks();
      return base;
    }
    const bool relative = sign == '+' || sign == '-';
    at_ += relative ? 1 : 0;
    const uint64_t value = number("a position");
    // Some producers write -1 for a line that they do not know.
    const uint64_t moved = sign == '-' ? base - std::min(base, value) : base + value;
    return relative ? moved : value;
  }

  /// Needs a field to be left. A negative cost comes in two's complement.
  [[gnu::always_inline]] uint64_t cost(bool may_be_negative) {
    if (!may_be_negative && *at_ != '.') [[likely]]
      return number("a cost");
    return take(unusual_cost({at_, end_}));
  }

 private:
  struct Taken {
    uint64_t value;
    const char* end;
  };

  static uint64_t digit(char c) { return static_cast<unsigned char>(c) - uint64_t{'0'}; }
  static Taken unusual_number(std::string_view rest, const char* what);
  static Taken unusual_cost(std::string_view rest);

  [[gnu::always_inline]] uint64_t take(Taken taken) {
    at_ = taken.end;
    skip_blanks();
    return taken.value;
  }

  [[gnu::always_inline]] void skip_blanks() {
    if (*at_ > ' ') [[likely]]
      return;
    while (at_ != end_ && (*at_ == ' ' || *at_ == '\t')) ++at_;
  }

  const char* at_;
  const char* end_;
};

}  // namespace samegrind
