#include "runs/trees/trailers.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/error.h"
#include "base/escape.h"

namespace samegrind {
namespace {

constexpr std::string_view trailer_key = "Samegrind-Accept";

/// What follows the key, if the line begins with that after any indentation and bullet.
std::optional<std::string_view> trailer_value(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t*+-•0123456789.)"), line.size()));
  // Without its colon it is still meant as one, unless it is a sentence about them.
  const size_t end = std::min(line.find_first_of(": "), line.size());
  const std::string_view rest = trim(line.substr(end));
  if (lower_case(line.substr(0, end)) != lower_case(trailer_key)) return std::nullopt;
  if (rest.starts_with(':')) return trim(rest.substr(1));
  return contains(rest, "%") ? std::optional<std::string_view>("") : std::nullopt;
}

/// A pattern may have spaces, so it ends only at the first word that is a percentage.
std::optional<Waiver> parse_trailer(const std::string& value, const std::string& commit) {
  for (size_t at = value.find('+', 1); at != std::string::npos; at = value.find('+', at + 1)) {
    const size_t end = value.find_first_not_of("0123456789.", at + 1);
    if (value[at - 1] != ' ' || end == std::string::npos || value.compare(end, 2, "% ") != 0)
      continue;
    Waiver waiver{.check = std::string(name_of(Check::regression)),
                  .reason = std::string(trim(value.substr(end + 1))),
                  .commit = commit,
                  .pattern = std::string(trim(value.substr(0, at)))};
    const auto [stop, error] = std::from_chars(&value[at + 1], &value[end], waiver.percent);
    if (error == std::errc() && stop == &value[end]) return waiver;
  }
  return std::nullopt;
}

}  // namespace

std::string trailer_for(const std::string& program, const std::string& name, double percent) {
  std::string pattern = name.empty() ? program : program + "/" + name;
  for (const char* special : {"\\", "*", "?", "["})
    pattern = replace_all(pattern, special, fmt::format("\\{}", special));
  return fmt::format("{}: {} +{}% REASON", trailer_key, replace_all(pattern, " +", " \\+"),
                     percent);
}

std::vector<Waiver> read_trailers(const CommitsSince& commits, bool is_lenient, Findings& notes) {
  std::vector<Waiver> waivers;
  Strings unreadable;
  // How many of those stand before the present paragraph, and before a line that can be read.
  size_t earlier = 0;
  size_t replaced = 0;
  for (const auto& [commit, message] : commits.messages) {
    earlier = unreadable.size();
    for (std::string_view rest = message; !rest.empty();) {
      const std::string line = replace_all(trim(take_line(rest)), "\t", " ");
      if (line.empty()) earlier = unreadable.size();
      const std::optional<std::string_view> value = trailer_value(line);
      if (!value) continue;
      if (std::optional<Waiver> waiver = parse_trailer(std::string(*value), commit)) {
        waivers.push_back(std::move(*waiver));
        replaced = earlier;
      } else {
        unreadable.push_back(fmt::format("commit {} has a trailer that cannot be read: \"{}\"",
                                         commit, harmless_line(line)));
      }
    }
  }
  if (replaced < unreadable.size() && !is_lenient)
    throw input_error(fmt::format(
        "--against: {0}\nThe form is `{1}: PROGRAM[/NAME] +N% REASON`. Amend that commit, or add a "
        "later one with the corrected line; `{1}: * +0% REASON` accepts nothing.",
        unreadable[replaced], trailer_key));
  for (const std::string& text : unreadable) notes.push_back(note(text + "; it accepts nothing"));
  if (commits.is_cut_off)
    notes.push_back(note(fmt::format(
        "this shallow clone does not show all commits since the base, so a {} in them may be "
        "missed; run `git fetch --unshallow`",
        trailer_key)));
  // The largest goes first, so that a smaller one has nothing to say of a growth that is accepted.
  std::ranges::stable_sort(waivers, std::greater(), &Waiver::percent);
  return waivers;
}

}  // namespace samegrind
