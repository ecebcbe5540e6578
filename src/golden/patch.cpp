#include "golden/patch.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace samegrind {
namespace {

/// With their endings, since a patch must match to the byte.
std::vector<std::string_view> whole_lines(std::string_view text) {
  std::vector<std::string_view> lines;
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

}  // namespace

std::string patch_for(const std::string& path, const std::optional<std::string>& before,
                      std::string_view after) {
  const std::vector<std::string_view> a = whole_lines(before ? std::string_view(*before) : "");
  const std::vector<std::string_view> b = whole_lines(after);
  if (before && a == b) return "";
  // One hunk, from the first line that differs to the last.
  const auto head =
      static_cast<size_t>(std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin());
  size_t tail = 0;
  while (head + tail < std::min(a.size(), b.size()) &&
         a[a.size() - 1 - tail] == b[b.size() - 1 - tail])
    ++tail;
  constexpr size_t context = 3;
  const size_t first = head - std::min(head, context);
  const size_t left_out = tail - std::min(tail, context);
  const auto range = [&](size_t lines) {
    return fmt::format("{},{}", lines == 0 ? 0 : first + 1, lines - first - left_out);
  };

  const std::string from = git_name("a/" + path);
  const std::string to = git_name("b/" + path);
  std::string patch =
      fmt::format("diff --git {} {}\n{}--- {}\n+++ {}\n@@ -{} +{} @@\n", from, to,
                  before ? "" : "new file mode 100644\n", before ? from : "/dev/null", to,
                  range(a.size()), range(b.size()));
  const auto add = [&](char mark, const std::vector<std::string_view>& lines, size_t begin,
                       size_t end) {
    for (size_t i = begin; i < end; ++i) {
      patch += fmt::format("{}{}{}", mark, lines[i],
                           lines[i].ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
    }
  };
  add(' ', a, first, head);
  add('-', a, head, a.size() - tail);
  add('+', b, head, b.size() - tail);
  add(' ', a, a.size() - tail, a.size() - left_out);
  return patch;
}

}  // namespace samegrind
