#include "runs/trees/workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/edits.h"
#include "base/files.h"
#include "base/lists.h"
#include "engine/libraries.h"
#include "runs/trees/source_edits.h"

namespace samegrind {
namespace {

/// Empty if the path has none of the usual names.
std::string usual_pattern_for(const std::string& path) {
  static const Strings folders = split(
      "test tests testing testsuite testdata unittest unittests unit_tests bench benches benchmark "
      "benchmarks",
      " ");
  static const Strings files = split(
      "test_* test-* test.* tests.* *_test.* *_tests.* *-test.* *-tests.* *_unittest.* *.test.* "
      "bench.* bench_* *_bench.* *_benchmark.* conftest.py",
      " ");
  std::string above;
  for (const std::string& folder : split(path.substr(0, path.rfind('/') + 1), "/")) {
    // A library's own headers may well lie in include/benchmark, and .github has a tests.yml.
    if (folder == "include" || folder.starts_with('.')) return "";
    above += folder + "/";
    if (is_among(lower_case(folder), folders)) return above + "*";
  }
  for (const std::string& pattern : files) {
    if (matches_glob(pattern, std::string(file_name(path)))) return above + pattern;
  }
  return "";
}

bool begins_test(std::string_view line, bool is_indented) {
  static const Strings macros = split(
      "TEST TEST_F TEST_P TYPED_TEST TEST_CASE TEST_CASE_METHOD TEST_CASE_FIXTURE "
      "TEST_CASE_TEMPLATE "
      "TEMPLATE_TEST_CASE DOCTEST_TEST_CASE SCENARIO BOOST_AUTO_TEST_CASE BOOST_FIXTURE_TEST_CASE",
      " ");
  // Indented, that may well mark a field or a statement.
  return (line.starts_with("#[cfg(test)]") && !is_indented) || line.starts_with("#[test]") ||
         line.starts_with("#[bench]") || is_among(trim(line.substr(0, line.find('('))), macros);
}

/// The lines of a file, each marked if it is part of a test. Braces in strings make counting them
/// unsafe, so a test goes by its layout: it ends at the first line of its own indentation that ends
/// in a brace or a semicolon.
std::vector<std::pair<std::string_view, bool>> marked_lines(std::string_view text) {
  std::vector<std::pair<std::string_view, bool>> lines;
  std::optional<size_t> test_indentation;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    const std::string_view words = trim(line);
    const size_t indentation = line.find_first_not_of(" \t");
    if (!test_indentation && begins_test(words, indentation != 0)) test_indentation = indentation;
    lines.emplace_back(line, test_indentation.has_value());
    const std::string_view code =
        trim(words.substr(0, std::min(words.find(" //"), words.find("\t//"))));
    if (test_indentation == indentation && (code.ends_with('}') || code.ends_with(';')))
      test_indentation.reset();
  }
  return lines;
}

/// Without empty lines, which a new test brings along.
std::string part_of(std::string_view text, bool tests) {
  std::string part;
  for (const auto& [line, is_test] : marked_lines(text)) {
    if (is_test == tests && !trim(line).empty()) part.append(line).append("\n");
  }
  return part;
}

}  // namespace

Strings guess_workload(const Strings& paths) {
  std::set<std::string> patterns;
  for (const std::string& path : paths) patterns.insert(usual_pattern_for(path));
  patterns.erase("");
  return {patterns.begin(), patterns.end()};
}

Workload::Workload(const Suite& suite, const std::string& repository) {
  if (suite.workload) {
    patterns_ = strings_of(*suite.workload, [&](const std::string& pattern) {
      const std::string path =
          relative_path(normal_path(join_path(suite.folder, pattern)), repository);
      return path.substr(0, path.find_last_not_of('/') + 1);
    });
    // `workload: []` says that nothing is workload, not even the programs' inputs.
    if (patterns_->empty()) return;
  }
  for (const Program& program : suite.programs) {
    for (const std::string& path : files_named_by(program) + Strings{program.stdin_path}) {
      if (has_extension(path, ".txt .json .csv .xml .html .md .bin .dat") && !is_executable(path))
        inputs_.push_back(relative_path(real_path(path), repository));
    }
  }
}

bool Workload::has(const std::string& path) const {
  if (is_among(path, inputs_)) return true;
  if (!patterns_) return !usual_pattern_for(path).empty();
  return std::ranges::any_of(*patterns_, [&](const std::string& pattern) {
    return matches_glob(pattern, path) || matches_glob(pattern + "/*", path);
  });
}

std::string with_tests_of(std::string_view code, std::string_view tests) {
  std::string text;
  std::optional<size_t> place;
  for (const auto& [line, is_test] : marked_lines(code)) {
    text.append(is_test ? "" : line).append("\n");
    if (is_test) place = text.size();
  }
  std::string others;
  for (const auto& [line, is_test] : marked_lines(tests)) {
    if (is_test) others.append(line).append("\n");
  }
  // The order of Rust's items does not matter. C++ can be told the number of the next line.
  if (!place || others.empty() || others.starts_with("#[")) return text + others;
  if (!trim(others).starts_with("#["))
    others += fmt::format("#line {}\n", 1 + std::ranges::count(text.substr(0, *place), '\n'));
  return text.insert(*place, others);
}

EditedParts edited_parts(std::string_view before, std::string_view after) {
  const bool tests = part_of(before, true) != part_of(after, true);
  return {!tests || part_of(before, false) != part_of(after, false), tests,
          with_tests_of(after, before), with_tests_of(before, after)};
}

bool is_build_file(const std::string& path) {
  const std::string name = lower_case(file_name(path));
  return is_among(name, {"makefile", "gnumakefile", "cmakelists.txt", "meson.build"}) ||
         is_among(name.substr(std::min(name.rfind('.'), name.size())), {".mk", ".am", ".cmake"});
}

EditedParts edited_build_parts(std::string_view before, std::string_view after,
                               const Strings& test_files, bool is_in_workload) {
  Strings marks = split("add_test set_tests_properties gtest_discover_tests", " ");
  for (const std::string& path : test_files) marks += split(path.substr(0, path.rfind('.')), "/");
  const auto is_about_tests = [&](const std::string& text) {
    if (is_in_workload)
      return !contains_any(text, {" -O", "=-O", "\"-O", "-march", "-flto", "NDEBUG"});
    return std::ranges::any_of(split(text, " \t\r\n/.,:;=(){}[]'\""),
                               [&](const std::string& word) { return is_among(word, marks); });
  };
  EditedParts parts;
  std::string removed;
  std::string added;
  std::vector<EditedLine> lines = edits_between(lines_in(before), lines_in(after));
  lines.push_back({' ', ""});
  for (const auto& [mark, line] : lines) {
    if (mark != ' ') {
      (mark == '-' ? removed : added).append(line).append("\n");
      continue;
    }
    const bool is_tests = is_about_tests(removed + added);
    if (removed != added) (is_tests ? parts.tests : parts.code) = true;
    parts.new_code.append(is_tests ? removed : added).append(line).append("\n");
    parts.new_tests.append(is_tests ? added : removed).append(line).append("\n");
    removed = added = "";
  }
  return parts;
}

}  // namespace samegrind
