#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace samegrind {

using Strings = std::vector<std::string>;

std::string_view trim(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);
std::string lower_case(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// The non-empty pieces between any of the separators.
Strings split(std::string_view text, std::string_view separators);
std::string join(const Strings& pieces, std::string_view separator);

/// Removes the text up to the first `end`, and that too. Returns the text.
std::string_view take_field(std::string_view& text, char end);
/// Removes the first line from `text` and returns it without its LF or CRLF.
std::string_view take_line(std::string_view& text);

/// What follows the last slash.
std::string_view file_name(std::string_view path);

bool contains(std::string_view text, std::string_view part);
bool is_among(std::string_view text, const Strings& list);
bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts);
bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts);

/// Shell-style matching; a pattern also matches itself, so that `operator[]` needs no escapes.
bool matches_glob(const std::string& pattern, const std::string& text);

/// The whole text as a number without a sign; nothing if it is not one or overflows.
std::optional<uint64_t> parse_number(std::string_view text, int base = 10);
/// The same, in hexadecimal after `0x`.
std::optional<uint64_t> parse_decimal_or_hex(std::string_view text);

/// YYYY-MM-DD, of a day that exists.
bool is_date(std::string_view text);

}  // namespace samegrind
