#include "profile/fields.h"

#include <fmt/core.h>

#include "base/phrases.h"

namespace samegrind {

uint64_t Fields::unusual_number(const char* what) {
  const std::string_view rest(at_, static_cast<size_t>(end_ - at_));
  // The slash is for `jcnd=taken/executed`.
  const std::string_view word = rest.substr(0, rest.find_first_of(" \t/", 1));
  if (word.empty()) throw SyntaxError(fmt::format("the line ends where {} should be", what));
  const bool hex = word.starts_with("0x") || word.starts_with("0X");
  const std::string_view digits = hex ? word.substr(2) : word;
  if (const std::optional<uint64_t> value = parse_number(digits, hex ? 16 : 10)) {
    at_ += word.size();
    return *value;
  }
  const std::string_view allowed = hex ? "0123456789abcdefABCDEF" : "0123456789";
  if (!digits.empty() && digits.find_first_not_of(allowed) == std::string_view::npos) {
    throw SyntaxError(fmt::format("{} does not fit in 64 bits", in_quotes(word)));
  }
  throw SyntaxError(fmt::format("expected {}, found {}", what, in_quotes(word)));
}

}  // namespace samegrind
