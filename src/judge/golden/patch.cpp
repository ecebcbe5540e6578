#include "judge/golden/patch.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/edits.h"
#include "base/text.h"

namespace samegrind {
namespace {

/// With their endings, since a patch must match to the byte.
Lines whole_lines(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

/// In C's quotes, if git would use them.
std::string git_name(const std::string& name) {
  std::string quoted;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    quoted += byte <= ' ' || byte >= 0x7F || c == '"' || c == '\\' ? fmt::format("\\{:03o}", byte)
                                                                   : std::string(1, c);
  }
  return quoted == name ? name : '"' + quoted + '"';
}

bool is_comment(std::string_view line) { return trim(line).starts_with('#'); }

/// Without comments and line endings.
Lines statements_of(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    if (const std::string_view line = take_line(text); !is_comment(line)) lines.push_back(line);
  }
  return lines;
}

}  // namespace

std::string with_comments_of(std::string_view old, std::string_view text) {
  if (old.empty()) return std::string(text);
  const std::string_view body = without_byte_order_mark(old);
  const std::string ending = contains(old, "\r\n") ? "\r\n" : "\n";
  std::string result(old.substr(0, old.size() - body.size()));
  const Lines lines = whole_lines(body);
  auto next = lines.begin();
  const auto copy = [&](std::string_view line) {
    result.append(line).append(line.ends_with('\n') ? "" : ending);
  };
  const auto copy_comments = [&] {
    for (; next != lines.end() && is_comment(*next); ++next) copy(*next);
  };
  for (const EditedLine& line : edits_between(statements_of(body), statements_of(text))) {
    if (line.mark == '+') {
      copy(line.text);
      continue;
    }
    copy_comments();
    if (line.mark == ' ') copy(*next);
    ++next;
  }
  copy_comments();
  return result;
}

std::string patch_for(const std::string& path, const std::optional<std::string>& before,
                      std::string_view after) {
  if (before == after) return "";
  const std::vector<EditedLine> edits =
      edits_between(whole_lines(before ? std::string_view(*before) : ""), whole_lines(after));
  constexpr size_t context = 3;
  std::vector<bool> shown(edits.size());
  for (size_t i = 0; i < edits.size(); ++i) {
    for (size_t k = i - std::min(i, context);
         edits[i].mark != ' ' && k < std::min(edits.size(), i + context + 1); ++k)
      shown[k] = true;
  }

  const std::string from = git_name("a/" + path);
  const std::string to = git_name("b/" + path);
  std::string patch =
      fmt::format("diff --git {} {}\n{}--- {}\n+++ {}\n", from, to,
                  before ? "" : "new file mode 100644\n", before ? from : "/dev/null", to);
  // How many lines of each side have gone by.
  std::array<size_t, 2> passed{};
  for (size_t i = 0; i < edits.size();) {
    const std::array<size_t, 2> start = passed;
    const bool in_hunk = shown[i];
    std::string hunk;
    for (; i < edits.size() && shown[i] == in_hunk; ++i) {
      const auto& [mark, text] = edits[i];
      passed = {passed[0] + (mark != '+' ? 1 : 0), passed[1] + (mark != '-' ? 1 : 0)};
      hunk += fmt::format("{}{}{}", mark, text,
                          text.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
    }
    const auto range = [&](size_t side) {
      const size_t count = passed.at(side) - start.at(side);
      return fmt::format("{},{}", start.at(side) + (count == 0 ? 0 : 1), count);
    };
    if (in_hunk) patch += fmt::format("@@ -{} +{} @@\n{}", range(0), range(1), hunk);
  }
  return patch;
}

}  // namespace samegrind
