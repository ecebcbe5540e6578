#include "judge/checks/toolchain_changes.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"

namespace samegrind {
namespace {

/// Of one compiler's long lists of flags, only those that differ; empty if more than flags does.
std::string flag_changes(const ToolchainChange& change) {
  const auto only_in = [](const std::string& text, const std::string& other) {
    const Strings known = split(other, " ;");
    Strings words;
    for (const std::string& word : split(text, " ;")) {
      if (!is_among(word, known)) add_once(words, word);
    }
    return words;
  };
  Strings parts;
  for (const auto& [lead, words] : {std::pair("now without ", only_in(change.before, change.after)),
                                    {"now with ", only_in(change.after, change.before)}}) {
    if (!std::ranges::all_of(words, [](const std::string& word) { return word.starts_with('-'); }))
      return "";
    if (!words.empty()) parts.push_back(lead + join(words, " "));
  }
  return join(parts, ", and ");
}

}  // namespace

Strings toolchain_changes(const Toolchain& before, const Toolchain& after) {
  Strings lines;
  for (const ToolchainChange& change : changes_between(before, after)) {
    if (change.before.empty() || change.after.empty() || change.follows_program) continue;
    if (const std::string flags = change.fact == "compiler" ? flag_changes(change) : "";
        !flags.empty()) {
      lines.push_back("the compiler's flags, " + flags);
      continue;
    }
    // Facts that stand for a content begin with `#`.
    lines.push_back(
        change.after.starts_with('#')
            ? "the " + change.fact
            : fmt::format("the {}, from {} to {}", change.fact, change.before, change.after));
  }
  return lines;
}

}  // namespace samegrind
