#include "report/page.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "base/escape.h"
#include "base/phrases.h"

namespace samegrind {
namespace {

constexpr size_t gutter = 2;

size_t width_of(const Piece& piece) { return display_width(printable(piece.text)); }

std::vector<size_t> column_widths(const std::vector<Row>& rows) {
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], width_of(row[i]) + gutter);
  }
  return widths;
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// One that can redraw a line.

}  // namespace

void Page::line(const Row& pieces) {
  constexpr std::array<std::string_view, 5> codes = {"", "31", "33", "32", "2"};
  std::string plain;
  std::string coloured;
  for (const Piece& piece : pieces) {
    const std::string_view code = colour_ ? codes.at(static_cast<size_t>(piece.colour)) : "";
    plain += piece.text;
    coloured += code.empty() ? printable(piece.text)
                             : fmt::format("\x1b[{}m{}\x1b[0m", code, printable(piece.text));
  }
  // Colour means a terminal, where no runner listens.
  text_ += colour_ ? coloured : harmless_line(plain);
  text_ += '\n';
  ++lines_;
}

void Page::count_rest(const std::string& indent, size_t all, size_t shown, std::string_view noun) {
  if (all > shown) line(indent + "and " + count_of(all - shown, noun));
}

void Page::gap() {
  if (!text_.empty() && !text_.ends_with("\n\n")) line("");
}

void Page::table(const std::vector<Row>& rows) {
  const std::vector<size_t> widths = column_widths(rows);
  for (const Row& row : rows) {
    Row padded;
    for (size_t i = 0; i < row.size(); ++i) {
      padded.push_back(row[i]);
      if (i + 1 < row.size()) padded.push_back({std::string(widths[i] - width_of(row[i]), ' ')});
    }
    line(padded);
  }
}

size_t table_width(const std::vector<Row>& rows) {
  const std::vector<size_t> widths = column_widths(rows);
  return std::accumulate(widths.begin(), widths.end(), size_t{0});
}

std::string shortened(const std::string& line, size_t kept) {
  if (line.size() <= 2 * kept + 20) return line;
  const auto boundary = [&](size_t at) {
    while (at > 0 && (static_cast<unsigned char>(line[at]) & 0xC0U) == 0x80U) --at;
    return at;
  };
  return line.substr(0, boundary(kept)) + " ... " + line.substr(boundary(line.size() - kept));
}

bool is_terminal(int fd) { return isatty(fd) != 0 && variable("TERM") != "dumb"; }

bool output_wants_colour() { return is_terminal(STDOUT_FILENO) && variable("NO_COLOR").empty(); }

}  // namespace samegrind
