// A constant or a macro has no machine code, so no profile leads to its edit. Its name does. Names
// are found by the look of a line, without parsing: they only guide a report, and decide no
// verdict.
#include "runs/trees/source_edits.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "base/edits.h"
#include "base/keys.h"

namespace samegrind {
namespace {

Lines trimmed_lines(std::string_view text) {
  Lines lines = lines_in(text);
  for (std::string_view& line : lines) line = trim(line);
  return lines;
}

/// Its identifiers and numbers, up to a comment.
Strings words_of_source(std::string_view line) {
  std::string code(line.substr(0, std::min(line.find("//"), line.find("/*"))));
  std::ranges::replace_if(
      code, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
  return split(code, " ");
}

/// Empty unless the line begins to define a macro, a constant or a global variable.
std::string name_defined_by(std::string_view line) {
  const Strings words = words_of_source(line);
  if (trim(line).starts_with('#') && words.size() > 1 && words[0] == "define") return words[1];
  const size_t equals = line.find('=');
  if (equals == std::string_view::npos || trim(line).starts_with('*') ||
      contains_any(line.substr(0, equals + 2), {"<=", ">=", "!=", "=="}))
    return "";
  // The name stands before an array's size, and before Rust's type.
  const std::string_view head = line.substr(0, std::min(line.find_first_of("=["), line.find(": ")));
  const Strings declared = words_of_source(head);
  if (declared.empty() || (contains(head, "(") && declared[0] != "pub")) return "";
  // In Go, the type follows the name.
  const bool is_go = declared.size() == 3 && !contains(line, ";") && !contains(line, "{");
  const std::string& name = is_go && !contains(line, ": ") ? declared[1] : declared.back();
  const bool is_constant = is_among("constexpr", declared) || is_among("static", declared) ||
                           std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
  return is_constant || line.find_first_not_of(" \t") == 0 ? name : "";
}

/// Also for a further line of a macro or of a table, which is indented below the first.
std::string name_defined_at(const Lines& lines, size_t index) {
  if (std::string name = name_defined_by(lines[index]); !name.empty()) return name;
  while (index > 0 && lines[index].find_first_not_of(" \t") != 0) --index;
  return name_defined_by(lines[index]);
}

using SourceDefinitions = std::map<std::string, StackFrame>;

const StackFrame* edit_named_in(std::string_view line, const SourceDefinitions& definitions) {
  for (const std::string& word : words_of_source(line)) {
    if (const StackFrame* edit = find_value(definitions, word)) return edit;
  }
  return nullptr;
}

/// One constant is often made of another.
void derive_definitions(const Lines& lines, SourceDefinitions& definitions) {
  for (size_t i = 0; i < lines.size() && !definitions.empty(); ++i) {
    const StackFrame* edit = edit_named_in(lines[i], definitions);
    const std::string name = edit != nullptr ? name_defined_at(lines, i) : "";
    if (!name.empty()) definitions.try_emplace(name, *edit);
  }
}

}  // namespace

bool has_extension(const std::string& path, std::string_view extensions) {
  return is_among(std::filesystem::path(path).extension().string(), split(extensions, " "));
}

bool is_source_file(const std::string& path) {
  return has_extension(
      lower_case(path),
      ".c .cc .cpp .cxx .c++ .cppm .h .hh .hpp .hxx .inc .inl .ipp .tcc .def .in .s .asm .y .l .rl "
      ".m .mm .rs .go .zig .d .f .f90 .adb .ads .pas .nim .swift .pyx .py");
}

void add_edits(const std::string& path, std::string_view before, std::string_view after,
               SourceEdits& edits) {
  const Lines lines = lines_in(after);
  uint64_t number = 0;
  for (const auto& [mark, text] : edits_between(trimmed_lines(before), trimmed_lines(after))) {
    if (mark != '-') ++number;
    if (mark != '+' || text.empty()) continue;
    edits.lines[path].insert(number);
    if (words_of_source(text).empty()) continue;
    if (const std::string name = name_defined_at(lines, number - 1); !name.empty())
      edits.definitions.try_emplace(name, StackFrame{name, {path, number}});
  }
  derive_definitions(lines, edits.definitions);
}

void add_uses(const std::string& path, std::string_view text, SourceEdits& edits) {
  const Lines lines = lines_in(text);
  SourceDefinitions definitions = edits.definitions;
  derive_definitions(lines, definitions);
  for (size_t i = 0; i < lines.size(); ++i) {
    if (const StackFrame* edit = edit_named_in(lines[i], definitions))
      edits.uses[{path, i + 1}] = *edit;
  }
}

}  // namespace samegrind
