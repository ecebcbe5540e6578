#include "profile/fields.h"

#include <fmt/format.h>

#include <charconv>

#include "base/phrases.h"

namespace samegrind {
namespace {

/// The slash is for `jcnd=taken/executed`.
bool is_field_end(std::string_view rest) {
  return rest.empty() || rest[0] == ' ' || rest[0] == '\t' || rest[0] == '/';
}

}  // namespace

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
