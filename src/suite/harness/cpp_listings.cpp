// GoogleTest, Google Benchmark, doctest and Boost.Test.
#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "suite/harness/listings.h"

namespace samegrind {
namespace {

/// It has no escapes, so any character stands in for a special one.
std::string googletest_filter(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return c == ':' || c == '-' || c == '*'; }, '?');
  return name;
}

bool googletest_selects(const std::string& name, const std::string& other) {
  return std::equal(name.begin(), name.end(), other.begin(), other.end(), [](char a, char b) {
    return a == b || a == ':' || a == '-' || a == '*' || a == '?';
  });
}

/// Each test's name, and whether it is disabled.
std::vector<std::pair<std::string, bool>> googletest_names(const Printed& answer) {
  std::vector<std::pair<std::string, bool>> names;
  std::string suite;
  for (const std::string& line : split(answer.output, "\r\n")) {
    // A parameter follows as a comment.
    const std::string word(trim(line.substr(0, line.find("  # ", 1))));
    if (!line.starts_with("  ")) {
      suite = word.ends_with('.') ? word : "";
    } else if (!suite.empty()) {
      names.emplace_back(suite + word, word.starts_with("DISABLED_") ||
                                           suite.starts_with("DISABLED_") ||
                                           contains(suite + word, "/DISABLED_"));
    }
  }
  return names;
}

/// `gtest_discover_tests` makes a program of each test. One whole listing serves them all.
Printed googletest_listing(const Strings& arguments, const Ask& ask) {
  const std::string option = "--gtest_filter=";
  const Strings list = {"--gtest_list_tests"};
  if (arguments.empty() || !arguments[0].starts_with(option) ||
      contains_any(join(arguments, " ").substr(option.size()), {"*", "?", ":", option}))
    return ask(arguments + list);
  const std::string name = arguments[0].substr(option.size());
  const std::string suite = name.substr(0, name.find('.') + 1);
  Printed all = ask(Strings(arguments.begin() + 1, arguments.end()) + list);
  const auto names = googletest_names(all);
  if (contains(name, "-") ||
      std::ranges::count(names, name, [](auto& test) { return test.first; }) != 1)
    return ask(arguments + list);
  all.output = suite + "\n  " + name.substr(suite.size());
  return all;
}

/// Takes out those of doctest's options that have one of these names, and returns the last value.
/// It would prefer the user's to ours, wherever they stand.
std::string take_doctest_option(Strings& arguments, const Strings& names, const Ask& ask) {
  std::string value;
  std::erase_if(arguments, [&](const std::string& word) {
    const std::string key = word.substr(0, word.find('='));
    const std::string name = key.substr(std::min(key.find_first_not_of('-'), key.size()));
    const bool has_prefix = name.starts_with("dt-");
    if (name == key || !is_among(name.substr(has_prefix ? 3 : 0), names)) return false;
    // A program may keep the options without a prefix for itself.
    if (!has_prefix && !contains(ask({"--dt-count", "--version"}).output, "doctest version"))
      return false;
    value = word.substr(std::min(key.size() + 1, word.size()));
    return true;
  });
  return value;
}

/// The text between the two rules of doctest's listing, and the number of cases that follows it.
std::optional<std::pair<std::string, uint64_t>> doctest_listing(const Printed& answer) {
  const std::string& text = answer.output;
  const std::string rule = std::string(79, '=') + "\n";
  const std::string head = "listing all test case names\n" + rule;
  const std::string foot = rule + "[doctest] unskipped test cases passing the current filters: ";
  const size_t begin = text.find(head);
  const size_t end = text.rfind(foot);
  if (!answer.succeeded() || begin == std::string::npos || end == std::string::npos)
    return std::nullopt;
  std::string_view rest = std::string_view(text).substr(end + foot.size());
  return std::pair(text.substr(begin + head.size(), end - begin - head.size()),
                   parse_number(take_line(rest)).value_or(0));
}

/// The paths of the cases in a tree that `--list_content` has printed. A `*` marks what is enabled.
Strings boost_tree(const std::string& text) {
  Strings paths;
  Strings path;
  bool is_listed = false;
  for (const std::string& line : split(text, "\r\n")) {
    const size_t indent = line.find_first_not_of(' ');
    // A description follows a colon, and may go on in further lines.
    const size_t mark = std::min(line.find(':'), line.size()) - 1;
    if (indent % 4 != 0 || indent / 4 > path.size() || mark <= indent || mark > line.size() ||
        (line[mark] != '*' && line[mark] != ' '))
      continue;
    // The last line was then a suite.
    if (indent / 4 == path.size() && is_listed) paths.pop_back();
    path.resize(indent / 4);
    path.push_back(line.substr(indent, mark - indent));
    is_listed = line[mark] == '*';
    if (is_listed) paths.push_back(join(path, "/"));
  }
  return paths;
}

/// The same from the log of a run.
Strings boost_log(const std::string& text) {
  Strings paths;
  Strings path;
  for (const std::string& line : split(text, "\r\n")) {
    const Strings pieces = split(line, "\"");
    if (pieces.size() < 2) continue;
    if (pieces[0].ends_with("Entering test suite ")) path.push_back(pieces[1]);
    if (pieces[0].ends_with("Leaving test suite ") && !path.empty()) path.pop_back();
    if (pieces[0].ends_with("Entering test case "))
      add_once(paths, join(path + Strings{pieces[1]}, "/"));
  }
  return paths;
}

}  // namespace

Listing list_googletest(const ListingRequest& request) {
  const Strings& arguments = request.arguments;
  const Ask& ask = request.ask;
  const Printed answer = googletest_listing(arguments, ask);
  if (!answer.succeeded()) return std::nullopt;
  const bool runs_disabled = is_among("--gtest_also_run_disabled_tests", arguments) ||
                             is_among("--gtest_also_run_disabled_tests=1", arguments);
  std::vector<ListedCase> cases;
  std::set<std::string> covered;
  for (const auto& [name, is_disabled] : googletest_names(answer)) {
    if ((is_disabled && !runs_disabled) || covered.contains(name)) continue;
    std::string filter = "--gtest_filter=" + googletest_filter(name);
    const Printed matches =
        contains(filter, "?") ? ask(arguments + Strings{"--gtest_list_tests", filter}) : Printed();
    const Strings selected =
        strings_of(googletest_names(matches), [](auto& test) { return test.first; });
    const Isolation alone = isolate(name, selected, googletest_selects, covered);
    for (const std::string& other : alone.excluded)
      filter += (contains(filter.substr(2), "-") ? ":" : "-") + googletest_filter(other);
    cases.push_back(
        {alone.name, arguments + Strings{filter, "--gtest_repeat=1", "--gtest_color=no"}});
  }
  return cases;
}

Listing list_google_benchmark(const ListingRequest& request) {
  const Strings& arguments = request.arguments;
  const Ask& ask = request.ask;
  const Strings listing =
      arguments + Strings{"--benchmark_list_tests=true", "--benchmark_format=console"};
  const Printed answer = ask(listing);
  if (!answer.succeeded()) return std::nullopt;
  // Before version 1.8 it takes only seconds, and no time at all means one iteration.
  const Printed counting = ask(listing + Strings{"--benchmark_min_time=1x"});
  const bool counts =
      counting.succeeded() && !contains(counting.errors + counting.output, "\"1x\"");
  const Strings once = {counts ? "--benchmark_min_time=1x" : "--benchmark_min_time=0",
                        "--benchmark_repetitions=1", "--benchmark_format=console",
                        "--benchmark_color=false"};
  std::vector<ListedCase> cases;
  for (const std::string& name : listed_lines(
           answer, ask(listing + Strings{std::string("--benchmark_filter=") + no_such_case}))) {
    if (!name.empty() && !name.starts_with("DISABLED_"))
      cases.push_back(
          {name, arguments + once + Strings{"--benchmark_filter=^" + regex_for(name) + "$"}});
  }
  return cases;
}

Listing list_doctest(const ListingRequest& request) {
  const Strings& arguments = request.arguments;
  const Ask& ask = request.ask;
  Strings options = arguments;
  take_doctest_option(options, {"out", "o", "quiet", "q", "reporters", "r"}, ask);
  const uint64_t first =
      parse_number(take_doctest_option(options, {"first", "f"}, ask)).value_or(0);
  const uint64_t last = parse_number(take_doctest_option(options, {"last", "l"}, ask)).value_or(0);
  // The seed also decides the order, under `--order-by=rand`.
  const Strings how = {"--dt-list-test-cases", "--dt-no-colors", "--dt-reporters=console",
                       "--dt-rand-seed=1"};
  const auto listing = doctest_listing(ask(options + how));
  if (!listing) return std::nullopt;
  const auto& [text, count] = *listing;
  const Strings lines = printed_lines(text);
  std::vector<ListedCase> cases;
  std::set<std::string> taken;
  for (uint64_t i = std::max<uint64_t>(first, 1);
       i <= count && (i <= last || last == 0 || last < first); ++i) {
    // Its filters have no way to say `*`, and names may repeat, so a case goes by its position.
    // That has one length, since the stack's place follows the arguments.
    const Strings only =
        options + Strings{fmt::format("--dt-first={:06}", i), fmt::format("--dt-last={:06}", i)};
    // If names have line breaks, only a listing of one shows where it ends.
    const auto one =
        lines.size() == count ? std::pair(lines[i - 1], count) : doctest_listing(ask(only + how));
    if (!one) return std::nullopt;
    std::string name(trim(one->first));
    for (unsigned n = 2; !taken.insert(name).second; ++n)
      name = fmt::format("{} ({})", trim(one->first), n);
    cases.push_back({name, only + Strings{"--dt-rand-seed=1"}});
  }
  return cases;
}

Listing list_boost_test(const ListingRequest& request) {
  // What follows `--` is for the tests themselves.
  const auto dashes = std::ranges::find(request.arguments, "--");
  const Strings rest(dashes, request.arguments.end());
  const Strings ours = split(
      "-l --log_level -f --log_format -k --log_sink --logger -o --output_format -r --report_level "
      "-m "
      "--report_format -e --report_sink --random -x --color_output",
      " ");
  const Strings filters = {"-t", "--run_test"};
  const Strings valued = ours + filters;
  const Strings given =
      FilteredArguments({request.arguments.begin(), dashes}, valued, ours).options;
  const Strings options =
      FilteredArguments(given, valued, filters).options +
      Strings{"--color_output=no", "--report_level=short", "--report_sink=stdout"};
  // Its list heeds no filter, so only a run shows what one selects.
  const bool is_filtered = given != FilteredArguments(given, valued, filters).options;
  const Printed answer =
      request.ask((is_filtered ? given + Strings{"--log_level=test_suite", "--color_output=no"}
                               : Strings{"--list_content"}) +
                  rest);
  const Strings paths = is_filtered ? boost_log(answer.output) : boost_tree(answer.errors);
  if (!answer.succeeded() && (paths.empty() || !is_filtered)) return std::nullopt;
  std::vector<ListedCase> cases;
  for (const std::string& path : paths)
    cases.push_back({path, options + Strings{"--run_test=" + path} + rest});
  return cases;
}

}  // namespace samegrind
