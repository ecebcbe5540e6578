#include "runs/trees/workload.h"

#include <algorithm>
#include <set>

#include "base/files.h"
#include "base/lists.h"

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
      "bench.* bench_* *_bench.* *_benchmark.*",
      " ");
  std::string above;
  for (const std::string& folder : split(path.substr(0, path.rfind('/') + 1), "/")) {
    // A library's own headers may well lie in include/benchmark.
    if (folder == "include") return "";
    above += folder + "/";
    if (is_among(lower_case(folder), folders)) return above + "*";
  }
  for (const std::string& pattern : files) {
    if (matches_glob(pattern, std::string(file_name(path)))) return above + pattern;
  }
  return "";
}

bool begins_test(std::string_view line) {
  static const Strings macros = split(
      "TEST TEST_F TEST_P TYPED_TEST TEST_CASE TEST_CASE_METHOD TEST_CASE_FIXTURE "
      "TEST_CASE_TEMPLATE "
      "TEMPLATE_TEST_CASE DOCTEST_TEST_CASE SCENARIO",
      " ");
  return line.starts_with("#[cfg(test)]") || line.starts_with("#[test]") ||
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
    if (!test_indentation && begins_test(words)) test_indentation = indentation;
    lines.emplace_back(line, test_indentation.has_value());
    const std::string_view code =
        trim(words.substr(0, words.starts_with('}') ? words.find("//") : SIZE_MAX));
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
  if (!suite.workload) return;
  patterns_ = strings_of(*suite.workload, [&](const std::string& pattern) {
    const std::string path =
        relative_path(normal_path(join_path(suite.folder, pattern)), repository);
    return path.substr(0, path.find_last_not_of('/') + 1);
  });
}

bool Workload::has(const std::string& path) const {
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
  return text.insert(place.value_or(text.size()), others);
}

EditedParts edited_parts(std::string_view before, std::string_view after) {
  const bool tests = part_of(before, true) != part_of(after, true);
  return {!tests || part_of(before, false) != part_of(after, false), tests};
}

}  // namespace samegrind
