#include "report/progress_line.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "base/escape.h"
#include "report/page.h"

namespace samegrind {

ProgressLine::ProgressLine() : enabled_(is_terminal(STDERR_FILENO)) {}

void ProgressLine::show(std::string_view text) const {
  if (!enabled_) return;
  // Wrapping is off meanwhile: a line that had wrapped could not be erased.
  std::fputs(fmt::format("\r\x1b[K\x1b[?7l{}\x1b[?7h", printable(text)).c_str(), stderr);
}

}  // namespace samegrind
