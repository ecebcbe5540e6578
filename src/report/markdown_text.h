// Keeps users' text from becoming Markdown.
#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

namespace samegrind {

/// Nothing in it becomes markup, a link, a mention or the end of a table's cell.
std::string as_text(std::string_view raw);

/// A code block that none of the lines can end.
std::string fenced(const Strings& lines, std::string_view language);

}  // namespace samegrind
