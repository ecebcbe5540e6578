#include "suite/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "base/phrases.h"

namespace samegrind {
namespace {

/// Splits "1.5 m" into 1.5 and "m"; the number is negative if there is none.
std::pair<double, std::string_view> number_and_unit(std::string_view text) {
  double number = -1;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number, std::chars_format::fixed);
  return {std::isfinite(number) ? number : -1, trim({result.ptr, end})};
}

Strings split_words(const Yaml& value) {
  Strings words;
  bool in_word = false;
  char quote = '\0';
  const std::string& text = value.text;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == '\0' && (c == ' ' || c == '\t' || c == '\n')) {
      in_word = false;
      continue;
    }
    if (quote == '\0' && contains("|<>;&", {&c, 1})) {
      throw value.error(fmt::format(
          R"("{}" needs a shell, and none is involved; quote it, or write [sh, -c, "..."])", c));
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const bool escape = c == '\\' && i + 1 < text.size() &&
                        (quote == '\0' || (quote == '"' && contains("\"\\", {&text[i + 1], 1})));
    if (escape) {
      words.back() += text[++i];
    } else if (c == quote) {
      quote = '\0';
    } else if (quote == '\0' && (c == '"' || c == '\'')) {
      quote = c;
    } else {
      words.back() += c;
    }
  }
  if (quote != '\0') throw value.error(fmt::format("the quote {} is never closed", quote));
  return words;
}

}  // namespace

uint64_t read_number(const Yaml& value, std::string_view what, uint64_t least, uint64_t most) {
  const std::optional<uint64_t> number = parse_number(value.scalar(what));
  if (number && *number >= least && *number <= most) return *number;
  throw value.error(fmt::format("{} must be a whole number from {} to {}, not {}", what, least,
                                with_commas(most), in_quotes(value.text)));
}

std::chrono::milliseconds read_duration(const Yaml& value, std::string_view what) {
  const std::map<std::string_view, double> units = {{"ms", 1},  {"", 1e3},    {"s", 1e3},
                                                    {"m", 6e4}, {"min", 6e4}, {"h", 36e5}};
  const auto [number, unit] = number_and_unit(value.scalar(what));
  const double milliseconds = units.contains(unit) ? number * units.at(unit) : 0;
  constexpr double a_year = 365 * 24 * 36e5;
  if (milliseconds < 1 || milliseconds > a_year) {
    throw value.error(fmt::format("{} must be a time above zero such as 90s or 2m, not {}", what,
                                  in_quotes(value.text)));
  }
  return std::chrono::milliseconds(std::llround(milliseconds));
}

Tolerance read_tolerance(const Yaml& value, std::string_view what) {
  if (const std::optional<uint64_t> count = parse_number(value.scalar(what))) {
    return {.count = *count};
  }
  const auto [number, unit] = number_and_unit(value.text);
  if (number >= 0 && unit == "%") return {.percent = number};
  throw value.error(fmt::format("{} must be a percentage such as 2% or a whole number, not {}",
                                what, in_quotes(value.text)));
}

size_t read_choice(const Yaml& value, std::string_view what, const Strings& choices) {
  const auto it = std::ranges::find(choices, value.scalar(what));
  if (it != choices.end()) return static_cast<size_t>(it - choices.begin());
  throw value.error(fmt::format("{} cannot be {}{}", what, in_quotes(value.text),
                                suggestion(value.text, choices)));
}

std::vector<Yaml> read_list(const Yaml& value, std::string_view what) {
  if (value.kind == Yaml::Kind::scalar) return {value};
  if (value.kind == Yaml::Kind::map) {
    throw value.error(fmt::format("{} must be a list, but is a map", what));
  }
  for (const Yaml& item : value.items) {
    std::ignore = item.scalar(fmt::format("each entry of {}", what));
  }
  return value.items;
}

std::vector<Yaml> read_words(const Yaml& value, std::string_view what) {
  if (value.kind != Yaml::Kind::scalar) return read_list(value, what);
  std::vector<Yaml> words;
  for (std::string& word : split_words(value)) {
    words.push_back({Yaml::Kind::scalar, value.place, std::move(word)});
  }
  return words;
}

}  // namespace samegrind
