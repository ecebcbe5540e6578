#include "report/markdown_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/escape.h"
#include "report/page.h"

namespace samegrind {

std::string as_text(std::string_view raw) {
  std::string text;
  for (const char c : harmless_line(shortened(std::string(raw), 400))) {
    if (contains("\\`*_[]<>|~&#!$@", {&c, 1}) || (c == '/' && text.ends_with(':')) ||
        (c == '.' && text.ends_with("www")))
      text += '\\';
    text += c;
  }
  // At the start of a line, these would make a list or a heading.
  const size_t start = std::min(text.find_first_not_of(' '), text.size());
  const size_t mark = text.find_first_not_of("0123456789", start);
  if (mark != std::string::npos && contains(mark == start ? "-+=" : ".)", {&text[mark], 1}) &&
      (mark == start || mark + 1 == text.size() || text[mark + 1] == ' '))
    text.insert(mark, 1, '\\');
  return text.substr(start);
}

std::string fenced(const Strings& lines, std::string_view language) {
  const std::string text = join(lines, "\n");
  std::string fence = "```";
  while (contains(text, fence)) fence += '`';
  return fmt::format("{0}{1}\n{2}\n{0}\n\n", fence, language, text);
}

}  // namespace samegrind
