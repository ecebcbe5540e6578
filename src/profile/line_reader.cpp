#include "profile/line_reader.h"

#include <fmt/format.h>

#include <charconv>
#include <cstring>

#include "base/gzip.h"
#include "base/phrases.h"
#include "profile/limits.h"

namespace samegrind {
namespace {

/// The slash is for `jcnd=taken/executed`.
bool is_field_end(std::string_view rest) {
  return rest.empty() || rest[0] == ' ' || rest[0] == '\t' || rest[0] == '/';
}

}  // namespace

std::string_view LineReader::peek(size_t size) {
  try {
    while (rest_.size() < size && read_more()) {
    }
  } catch (const GzipError&) {
    // The source throws again when a line reaches the damage.
  }
  return rest_.substr(0, size);
}

void LineReader::skip(size_t size) {
  number_ += static_cast<uint64_t>(std::count(rest_.begin(), rest_.begin() + size, '\n'));
  rest_.remove_prefix(size);
}

bool LineReader::find_end_of_line(size_t& size) {
  for (size_t searched = rest_.size(); size == std::string_view::npos; searched = rest_.size()) {
    if (searched > limit::line_bytes || !read_more()) {
      size = searched;
    } else {
      size = rest_.find('\n', searched);
    }
  }
  if (size > limit::line_bytes) {
    throw LimitError(fmt::format("the line is longer than {} MiB", limit::line_bytes >> 20U));
  }
  return !rest_.empty();
}

bool LineReader::read_more() {
  if (!source_) return false;
  // Small enough to stay in the processor's cache.
  constexpr size_t chunk = size_t{128} << 10U;
  const size_t kept = rest_.size();
  if (kept > 0 && rest_.data() != buffer_.data()) std::memmove(buffer_.data(), rest_.data(), kept);
  if (buffer_.size() < kept + chunk) buffer_.resize(2 * kept + chunk);
  buffer_[kept] = 0;
  rest_ = {buffer_.data(), kept};
  const size_t count = source_(buffer_.data() + kept, chunk);
  rest_ = {buffer_.data(), kept + count};
  buffer_[kept + count] = 0;
  if (count == 0) source_ = nullptr;
  return count > 0;
}

Fields::Taken Fields::unusual_number(std::string_view rest, const char* what) {
  const char* end = rest.data() + rest.size();
  const bool hex = rest.starts_with("0x") || rest.starts_with("0X");
  uint64_t value = 0;
  const auto [stop, error] = hex ? std::from_chars(rest.data() + 2, end, value, 16)
                                 : std::from_chars(rest.data(), end, value);
  const bool whole = is_field_end({stop, end});
  if (error == std::errc() && whole) return {value, stop};

  if (rest.empty()) throw SyntaxError(fmt::format("the line ends where {} should be", what));
  const std::string word = in_quotes(rest.substr(0, rest.find_first_of(" \t/", 1)));
  if (error == std::errc::result_out_of_range && whole) {
    throw SyntaxError(word + " does not fit in 64 bits");
  }
  throw SyntaxError(fmt::format("expected {}, found {}", what, word));
}

Fields::Taken Fields::unusual_cost(std::string_view rest) {
  // Old Cachegrinds write a dot for zero.
  if (rest[0] == '.' && is_field_end(rest.substr(1))) return {0, rest.data() + 1};
  const bool negative = rest[0] == '-';
  const Taken size = unusual_number(rest.substr(negative ? 1 : 0), "a cost");
  if (size.value > uint64_t{INT64_MAX} + (negative ? 1 : 0)) {
    throw SyntaxError(fmt::format("{} does not fit in a signed cost of 64 bits", size.value));
  }
  return {negative ? 0 - size.value : size.value, size.end};
}

}  // namespace samegrind
