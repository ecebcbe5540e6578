#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace samegrind {

enum class Colour { plain, red, yellow, green, faint };

struct Piece {
  std::string text;
  Colour colour = Colour::plain;
};

using Row = std::vector<Piece>;

/// Text for a terminal or a log. Everything passes through here, and here users' text is made
/// harmless: no name or output can move the cursor or begin a line of its own.
class Page {
 public:
  explicit Page(bool colour) : colour_(colour) {}

  void line(const Row& pieces);
  void line(std::string_view text) { line(Row{{std::string(text)}}); }
  void note(const std::string& text) { line({{"note: ", Colour::faint}, {text}}); }
  /// "and 3 more rows", if there are more than `shown`.
  void count_rest(const std::string& indent, size_t all, size_t shown, std::string_view noun);
  /// Separates paragraphs: never first, never twice.
  void gap();
  /// Aligned columns.
  void table(const std::vector<Row>& rows);

  [[nodiscard]] size_t line_count() const { return lines_; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  bool colour_;
  std::string text_;
  size_t lines_ = 0;
};

/// The columns that `Page::table` would take.
size_t table_width(const std::vector<Row>& rows);

/// Drops the middle of a line that a C++ name has made too long to read.
std::string shortened(const std::string& line, size_t kept = 120);

/// Whether standard output is a terminal, and the user allows colour there.
bool output_wants_colour();

bool is_terminal(int fd);

}  // namespace samegrind
