#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace samegrind {

/// A breach of the grammar. The reader adds the line.
class SyntaxError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A cursor over the numbers on one line of a profile. Most of the reader's time is spent here.
class Fields {
 public:
  explicit Fields(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {
    skip_blanks();
  }

  [[nodiscard]] bool empty() const { return at_ == end_; }

  /// Takes the character if it comes next.
  bool accept(char c) {
    if (empty() || *at_ != c) return false;
    ++at_;
    skip_blanks();
    return true;
  }

  /// A decimal or `0x` number. `what` names it in an error.
  uint64_t number(const char* what) {
    const char* start = at_;
    uint64_t value = 0;
    while (at_ != end_ && *at_ >= '0' && *at_ <= '9') {
      value = value * 10 + static_cast<uint64_t>(*at_++ - '0');
    }
    constexpr ptrdiff_t safe_digits = 19;
    if (at_ == start || at_ - start > safe_digits || (at_ != end_ && *at_ != ' ')) {
      at_ = start;
      value = unusual_number(what);
    }
    skip_blanks();
    return value;
  }

  /// An absolute position, or `*`, `+n` or `-n` from `base`.
  uint64_t position(uint64_t base) {
    if (accept('*')) return base;
    if (accept('+')) return base + number("a position");
    if (accept('-')) return base - number("a position");
    return number("a position");
  }

 private:
  void skip_blanks() {
    while (at_ != end_ && (*at_ == ' ' || *at_ == '\t')) ++at_;
  }

  uint64_t unusual_number(const char* what);

  const char* at_;
  const char* end_;
};

}  // namespace samegrind
